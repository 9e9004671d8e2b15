package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// ProbeProvesNothing is the reason of the warning that a readiness probe passes whatever the app does.
const ProbeProvesNothing = "ProbeProvesNothing"

// MeshWarnings warns of a TCP readiness probe in a pod whose ports all lead to a service mesh's proxy.
// Istio rewrites such a probe unless it is told not to, so a pod that still has one is not protected.
func MeshWarnings(pod *corev1.Pod) []judge.Warning {
	var proxy, probed string
	for c := range containers(pod) {
		switch probe := c.spec.ReadinessProbe; {
		case c.Name == "linkerd-proxy" || c.Name == "istio-proxy":
			proxy = c.Name
		case probe != nil && probe.TCPSocket != nil:
			probed = c.Name
		}
	}
	if proxy == "" || probed == "" {
		return nil
	}
	return []judge.Warning{{Reason: ProbeProvesNothing, Message: fmt.Sprintf(
		"%s accepts every connection, so the TCP readiness probe of container %s passes even if the app does not listen: give it an httpGet, grpc or exec probe",
		proxy, probed)}}
}
