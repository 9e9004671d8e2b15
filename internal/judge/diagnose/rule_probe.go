package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// probeFailing names a running container that a probe has been seen to keep from being ready.
func (s *subject) probeFailing(c container) *judge.Failure {
	if c.State.Running == nil || c.Ready {
		return nil
	}
	if cause, seen := s.notReady(c); seen {
		return cause
	}
	return nil
}

// notReady returns the cause for a running container that is not ready, and whether an event shows its probe failing.
func (s *subject) notReady(c container) (cause *judge.Failure, seen bool) {
	probe, cause := "Readiness", &judge.Failure{
		Reason: judge.ReadinessFailed, Message: "container " + c.Name + " is not ready",
		Hint:         "Check the probe's port and path, and that the app listens on all addresses, not only on localhost. If it is only slow, allow more time (deploy_timeout).",
		ManifestHint: "Check the probe's port and path, and that the app listens on all addresses, not only on localhost. If it is only slow, allow more time.",
	}
	if c.spec.StartupProbe != nil && (c.Started == nil || !*c.Started) {
		probe, cause = "Startup", &judge.Failure{Reason: judge.StartupFailed, Message: "container " + c.Name + " has not passed its startup probe", Hint: startupHint}
	}
	output := s.probeOutput(c, probe)
	cause.Fails, cause.Logs, cause.Message = judge.AtDeadline, judge.CurrentRun, WithDetail(cause.Message, output)
	return cause, output != ""
}

func (s *subject) probeOutput(c container, probe string) string {
	if event := s.lastEvent(c.Name, probe+" probe", "Unhealthy"); event != nil {
		return event.Message
	}
	return ""
}

// noteReadiness counts each time that a container which keeps running loses its readiness.
func (s *subject) noteReadiness(wasReady bool) {
	if !wasReady || s.DeletionTimestamp != nil {
		return
	}
	for c := range containers(s.Pod) {
		if c.State.Running != nil && !c.Ready && c.spec.ReadinessProbe != nil && Restarts(s.Pod) == s.memory.restarts {
			s.memory.readinessLosses, s.memory.unsteady = s.memory.readinessLosses+1, c.Name
			return
		}
	}
}

// HasBeenReady reports whether a pod is ready or has been. The Ready condition of one that never
// was dates from when its node took it on, give or take the second to which times are cut.
func HasBeenReady(pod *corev1.Pod) bool {
	c, start := condition(pod, corev1.PodReady), pod.Status.StartTime
	return c != nil && (c.Status == corev1.ConditionTrue || start != nil && c.LastTransitionTime.Sub(start.Time) > time.Second)
}

// flapping names a pod that has been ready, but never for long enough. It may be ready just now.
func (s *subject) flapping() *judge.Failure {
	for c := range containers(s.Pod) {
		if c.Name != s.memory.unsteady || s.memory.readinessLosses == 0 {
			continue
		}
		what := "container " + c.Name + " does not stay ready"
		if s.memory.readinessLosses > 1 {
			what += fmt.Sprintf(" (it has lost its readiness %d times)", s.memory.readinessLosses)
		}
		return &judge.Failure{
			Reason: judge.ReadinessFailed, Fails: judge.AtDeadline, Message: WithDetail(what, s.probeOutput(c, "Readiness")), Container: c.Name,
			Hint:  "The readiness probe passes and then fails again. Check what the app depends on, or give the probe a longer timeout.",
			Clues: judge.Clues{Logs: judge.CurrentRun},
		}
	}
	return nil
}

// gateClosed names a readiness gate that alone keeps the pod from being ready.
func (s *subject) gateClosed() *judge.Failure {
	if !holds(s.Pod, corev1.ContainersReady) {
		return nil
	}
	for _, gate := range s.Spec.ReadinessGates {
		if !holds(s.Pod, gate.ConditionType) {
			return &judge.Failure{
				Reason: judge.ReadinessFailed, Fails: judge.AtDeadline,
				Message: fmt.Sprintf("the containers are ready, but readiness gate %s is not open", gate.ConditionType),
				Hint:    "Check the controller that owns the gate, often a load balancer's.",
			}
		}
	}
	return nil
}
