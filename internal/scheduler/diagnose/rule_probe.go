package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// probeFailing names a running container that a probe keeps from being ready.
func (s *subject) probeFailing(c container) *Cause {
	if c.State.Running == nil || c.Ready {
		return nil
	}
	probe, cause := "Readiness", &Cause{
		Reason: ReadinessFailed,
		Hint:   "Check the probe's port and path, and that the app listens on all addresses, not only on localhost. If it is only slow, raise deploy_timeout.",
	}
	if c.spec.StartupProbe != nil && (c.Started == nil || !*c.Started) {
		probe, cause = "Startup", &Cause{Reason: StartupFailed, Hint: startupHint}
	}
	event := s.latest(c.Name, probe+" probe", "Unhealthy")
	if event == nil {
		return nil
	}
	cause.Fails, cause.Logs = AtDeadline, CurrentRun
	cause.Message = fmt.Sprintf("container %s is not ready; last recorded at %s: %s",
		c.Name, event.Time.UTC().Format(time.RFC3339), event.Message)
	return cause
}

func (s *subject) probeOutput(c container, probe string) string {
	if event := s.latest(c.Name, probe+" probe", "Unhealthy"); event != nil {
		return event.Message
	}
	return ""
}

// gateClosed names a readiness gate that alone keeps the pod from being ready.
func (s *subject) gateClosed() *Cause {
	if !holds(s.Pod, corev1.ContainersReady) {
		return nil
	}
	for _, gate := range s.Spec.ReadinessGates {
		if !holds(s.Pod, gate.ConditionType) {
			return &Cause{
				Reason: ReadinessFailed, Fails: AtDeadline,
				Message: fmt.Sprintf("the containers are ready, but readiness gate %s is not open", gate.ConditionType),
				Hint:    "Check the controller that owns the gate, often a load balancer's.",
			}
		}
	}
	return nil
}
