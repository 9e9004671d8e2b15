package diagnose

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podsvc/podsvc/internal/judge"
)

// outOfMemory is the ending of a container that the kernel has killed. The status does not say under which limit.
func (c container) outOfMemory() ending {
	const hint, podHint = "Give the app more memory, or make it use less.",
		"All of the pod's containers share its limit. Raise it, or make them use less."
	own, shared := c.memoryLimit(), c.reachablePodLimit()
	switch {
	case own.IsZero() && shared.IsZero():
		return ending{reason: judge.OOMKilled, what: "was killed because the node ran out of memory", hint: hint}
	case shared.IsZero():
		return ending{reason: judge.OOMKilled, what: "was killed for using more than its memory limit of " + own.String(), hint: hint}
	case own.IsZero():
		return ending{reason: judge.OOMKilled, what: "was killed because the pod used more than its memory limit of " + shared.String(), hint: podHint}
	default:
		return ending{reason: judge.OOMKilled, what: "was killed at its own memory limit of " + own.String() + " or at the pod's of " + shared.String(), hint: hint + " " + podHint}
	}
}

// memoryLimit returns the container's own limit, or zero. While a resize is pending, the one in force is that of the status.
func (c container) memoryLimit() *resource.Quantity {
	asked := c.spec.Resources.Limits.Memory()
	if asked.IsZero() || c.Resources == nil || c.Resources.Limits.Memory().IsZero() {
		return asked
	}
	return c.Resources.Limits.Memory()
}

// reachablePodLimit returns the limit of the pod as a whole. It is zero if there
// is none, or if the containers' own limits keep them from reaching it.
func (c container) reachablePodLimit() *resource.Quantity {
	if c.pod.Spec.Resources == nil {
		return &resource.Quantity{}
	}
	limit, together := c.pod.Spec.Resources.Limits[corev1.ResourceMemory], resource.Quantity{}
	for other := range containers(c.pod) {
		if !other.lasting() && other.spec != c.spec || !other.init && !c.lasting() {
			continue // These two never run at the same time.
		}
		if other.memoryLimit().IsZero() {
			return &limit
		}
		together.Add(*other.memoryLimit())
	}
	if together.Cmp(limit) > 0 {
		return &limit
	}
	return &resource.Quantity{}
}
