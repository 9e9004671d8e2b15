package spec

import (
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

const (
	nameRule = "at most 63 letters, digits, hyphens, underscores and dots, starting and ending with a letter or digit"
	keyRule  = "is not a valid key: write " + nameRule + ", after an optional prefix such as example.com/"

	// maxAnnotations is half of Kubernetes' limit, in bytes, which leaves space
	// for the annotations of podsvc and of the cluster's controllers.
	maxAnnotations = 128 << 10
)

// readLabels reads a map with the syntax of labels, or nil if it is empty.
func readLabels(v value) map[string]string {
	return readMap(v.object(), readLabel)
}

// readPodLabels is readLabels less the keys that podsvc and Deployments select pods by.
func readPodLabels(v value) map[string]string {
	return readMap(v.object(), func(key string, entry value) string {
		switch key {
		case "app", "version", "type", "heritage", "pod-template-hash":
			entry.fail("is set by podsvc or Kubernetes, and cannot be overridden")
		}
		refuseOwnPrefix(key, entry)
		return readLabel(key, entry)
	})
}

func readLabel(key string, entry value) string {
	if len(content.IsLabelKey(key)) > 0 {
		entry.fail(keyRule)
	}
	text := strings.TrimSpace(entry.text())
	if len(content.IsLabelValue(text)) > 0 {
		entry.fail("must be empty, or " + nameRule)
	}
	return text
}

func readAnnotations(v value) map[string]string {
	size := 0
	annotations := readMap(v.object(), func(key string, entry value) string {
		text, folded := entry.text(), strings.ToLower(key)
		size += len(key) + len(text)
		refuseOwnPrefix(folded, entry)
		switch {
		case len(content.IsLabelKey(folded)) > 0:
			entry.fail(keyRule)
		case ReachesNode(key), inDomain(folded, "iam.amazonaws.com"):
			entry.fail("is not allowed: it can change a pod's confinement, identity or access to its node")
		case key == corev1.PodDeletionCost:
			text = strconv.Itoa(int(entry.required().integer(math.MinInt32, math.MaxInt32, 0)))
		}
		return text
	})
	if size > maxAnnotations {
		v.fail("must be at most %d bytes in all", maxAnnotations)
	}
	return annotations
}

func refuseOwnPrefix(key string, entry value) {
	if IsOwnKey(key) {
		entry.fail("has a prefix that is reserved for podsvc")
	}
}

// IsOwnKey reports whether a label or an annotation has podsvc's prefix.
func IsOwnKey(key string) bool { return strings.Contains(key, "/") && inDomain(key, "podsvc.io") }

func inDomain(key, domain string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix("."+prefix, "."+domain)
}

// ReachesNode reports whether Kubernetes, a container runtime or a common add-on takes
// an annotation as a request for another confinement, or for more of its node than a plain pod has.
func ReachesNode(key string) bool {
	key = strings.ToLower(key)
	for _, domain := range []string{
		"security.alpha.kubernetes.io", "security.beta.kubernetes.io", // seccomp, sysctls, AppArmor
		"scheduler.alpha.kubernetes.io",    // tolerations, critical pods
		"cdi.k8s.io", "nri.io", "cri-o.io", // the node's devices and mounts
		"cni.cncf.io", "multus-cni.io", "cni.projectcalico.org", // the node's networks, chosen addresses
	} {
		if inDomain(key, domain) {
			return true
		}
	}
	for _, start := range []string{
		"kubernetes.io/config.", // static pods
		"openshift.io/scc", "openshift.io/required-scc",
		"io.kubernetes.cri", "io.containerd.", "io.containers.", "io.katacontainers.",
		"dev.gvisor.", "run.oci.", "org.systemd.property.",
	} {
		if strings.HasPrefix(key, start) {
			return true
		}
	}
	return false
}
