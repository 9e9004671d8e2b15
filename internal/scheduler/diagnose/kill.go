package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// faultKill is the kubelet's stopping of a container for a fault of the app's.
type faultKill struct {
	// reason is LivenessFailed, StartupFailed or HookFailed.
	reason string
	at     time.Time
}

// killedFor returns the reason for which the kubelet stopped this run, or "". The
// kubelet drops events when a pod has many, so the reason for an earlier run is
// also taken for a later exit that looks like the answer to a signal.
func (s *subject) killedFor(c container, exit *corev1.ContainerStateTerminated) string {
	kill := s.lastKill(c)
	signalled := exit.ExitCode == 0 || exit.ExitCode == 137 || exit.ExitCode == 143
	if kill == nil || kill.at.Before(exit.StartedAt.Time) && !signalled {
		return ""
	}
	return kill.reason
}

// killed reports whether the kubelet stopped the container's last run. An app that
// is told to stop may well exit 0, and its pod is then called Succeeded.
func (s *subject) killed(c container) bool {
	exit, kill := c.State.Terminated, s.lastKill(c)
	return exit != nil && kill != nil && !kill.at.Before(exit.StartedAt.Time) && !kill.at.After(exit.FinishedAt.Time)
}

// appKilled reports whether a probe or a hook has ended the app, and whether one could have.
func (s *subject) appKilled() (killed, possible bool) {
	app := AppContainer(s.Pod)
	for c := range containers(s.Pod) {
		if c.spec == app {
			return s.killed(c), app.LivenessProbe != nil || app.StartupProbe != nil || app.Lifecycle != nil
		}
	}
	return false, false
}

// lastKill returns the newest time that the kubelet stopped a container for a fault, or nil.
func (s *subject) lastKill(c container) *faultKill {
	var newest *faultKill
	for _, fault := range [][2]string{
		{LivenessFailed, "failed liveness probe"}, {StartupFailed, "failed startup probe"}, {HookFailed, "PostStartHook"},
	} {
		if e := s.latest(c.Name, fault[1], "Killing"); e != nil && (newest == nil || e.Time.After(newest.at)) {
			newest = &faultKill{fault[0], e.Time}
		}
	}
	if newest != nil || s.Spec.RestartPolicy != corev1.RestartPolicyNever || s.DeletionTimestamp != nil {
		return newest
	}
	// For a container that it will not restart, the kubelet's event gives no reason.
	switch stop := s.latest(c.Name, "Stopping container", "Killing"); {
	case stop != nil && s.probeOutput(c, "Liveness") != "":
		return &faultKill{LivenessFailed, stop.Time}
	case stop != nil && s.probeOutput(c, "Startup") != "":
		return &faultKill{StartupFailed, stop.Time}
	default:
		return nil
	}
}
