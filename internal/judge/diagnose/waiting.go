package diagnose

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// WaitingFor names what a pod with no fault is visibly waiting for, as the cause of a job
// whose time has run out. Each of these is normal for a while. It returns nil if nothing shows.
func WaitingFor(pod *corev1.Pod, events []judge.Event) *judge.Failure {
	s := subject{Pod: pod, events: events}
	if pod.Spec.NodeName == "" {
		return s.waitingForNode()
	}
	if len(pod.Status.ContainerStatuses) == 0 {
		return timedOut("Check that the node is up.", "node %s has not begun to start the pod", pod.Spec.NodeName)
	}
	// Containers are started in order, so the first that is not through holds up the others.
	for c := range containers(pod) {
		if cause := s.waitingForContainer(c); cause != nil {
			cause.Container = c.Name
			return cause
		}
	}
	return nil
}

func (s *subject) waitingForNode() *judge.Failure {
	if gates := s.Spec.SchedulingGates; len(gates) > 0 {
		names := make([]string, len(gates))
		for i, gate := range gates {
			names[i] = gate.Name
		}
		return timedOut("Something in the cluster, such as a queue, has put the pod on hold. Check the controller that owns the gate.",
			"the pod is still held by scheduling gate %s", strings.Join(names, ", "))
	}
	// The scheduler is silent while it waits for a volume that is made for the chosen node.
	if claims := claimsOf(s.Pod); len(claims) > 0 {
		cause := unboundClaims(claims)
		cause.Reason = judge.TimedOut
		return cause
	}
	cause := timedOut("Check that the cluster's scheduler is running.", "no scheduler has given the pod a node")
	if c := condition(s.Pod, corev1.PodScheduled); c != nil {
		cause.Message = WithDetail(cause.Message, c.Message)
	}
	return cause
}

func (s *subject) waitingForContainer(c container) *judge.Failure {
	switch image, pull := s.awaitedPull(c); {
	case pull != nil:
		cause := timedOut("The image is large or the registry slow. Allow more time (deploy_timeout).", "image %s is still being pulled", image)
		cause.ManifestHint = "The image is large or the registry slow. Allow more time."
		return cause
	case c.State.Running != nil && !c.lasting():
		cause := timedOut("The app starts only when this container has ended. Its last lines of output may say what it is waiting for.",
			"init container %s has not finished", c.Name)
		cause.Logs = judge.CurrentRun
		return cause
	case c.State.Running != nil && !c.Ready && (c.spec.ReadinessProbe != nil || c.spec.StartupProbe != nil):
		cause, _ := s.notReady(c)
		return cause
	case c.Ready && ready(s.Pod) && s.probeOutput(c, "Readiness") != "":
		cause, _ := s.notReady(c)
		cause.Message = WithDetail("container "+c.Name+" has not stayed ready for long enough", s.probeOutput(c, "Readiness"))
		return cause
	case c.beingMade() && c.spec.Lifecycle != nil && c.spec.Lifecycle.PostStart != nil && s.lastEvent(c.Name, "", "Pulled") != nil:
		cause := timedOut("The container counts as started only when its hook has ended.", "the post-start hook of container %s has not finished", c.Name)
		cause.Logs = judge.CurrentRun
		return cause
	case c.beingMade():
		cause := timedOut("The node has reported no fault. If it is only slow, allow more time (deploy_timeout).",
			"node %s has not started container %s yet", s.Spec.NodeName, c.Name)
		cause.ManifestHint = "The node has reported no fault. If it is only slow, allow more time."
		return cause
	default:
		return nil
	}
}

func timedOut(hint, format string, args ...any) *judge.Failure {
	return &judge.Failure{Reason: judge.TimedOut, Message: fmt.Sprintf(format, args...), Hint: hint}
}
