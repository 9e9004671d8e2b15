package diagnose

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// sidecarGrace is how long a sidecar gets to notice that the work is done.
const sidecarGrace = 30 * time.Second

var sidecarName = regexp.MustCompile(`proxy|sidecar|envoy|agent|exporter|collector|fluent|daprd|pgbouncer`)

// LeftOpen is a pod that runs to completion, of which only some containers have completed.
type LeftOpen struct {
	// Cause is nil for any other pod.
	Cause *judge.Failure
	// FailsAt is when that is a problem. It is zero if a container that is left may still be at work.
	FailsAt time.Time
}

// KeptOpen says which containers keep a pod from completing. One counts as a sidecar if it serves a port, has a probe,
// is named like one, or has been injected. injected may be nil if that is not known.
func KeptOpen(pod *corev1.Pod, injected func(container string) bool) LeftOpen {
	if !PartlyDone(pod) {
		return LeftOpen{}
	}
	var done, left []string
	var doneAt time.Time
	allSidecars := true
	for c := range containers(pod) {
		switch exit := c.State.Terminated; {
		case c.init:
		case exit != nil:
			done, doneAt = append(done, c.Name), Latest(doneAt, exit.FinishedAt.Time)
		default:
			left = append(left, c.Name)
			// The first container mostly does the work, and may have a port or a probe for that.
			serves := len(c.spec.Ports) > 0 || c.spec.ReadinessProbe != nil || c.spec.LivenessProbe != nil
			allSidecars = allSidecars && (injected != nil && injected(c.Name) || sidecarName.MatchString(c.Name) || serves && c.spec != &pod.Spec.Containers[0])
		}
	}
	if len(left) == 0 {
		return LeftOpen{}
	}
	open := LeftOpen{Cause: &judge.Failure{
		Reason: judge.Misconfigured, Container: left[0], Fails: judge.AtDeadline,
		Message: fmt.Sprintf("container %s has completed, but %s keeps the pod running", strings.Join(done, ", "), strings.Join(left, ", ")),
		Hint:    "Make a sidecar an init container with restartPolicy Always, which Kubernetes stops once the others have completed.",
	}}
	if allSidecars {
		open.FailsAt = doneAt.Add(sidecarGrace)
	}
	return open
}
