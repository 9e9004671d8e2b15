package diagnose

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// killedFor returns the kubelet's words for why it stopped this run, or "".
// Later events are dropped when a pod has many, so an earlier run's words stand
// for an exit that also looks like the answer to a signal.
func (s *subject) killedFor(c container, exit *corev1.ContainerStateTerminated) string {
	newest := s.lastKill(c)
	signalled := exit.ExitCode == 0 || exit.ExitCode == 137 || exit.ExitCode == 143
	if newest == nil || newest.Time.Before(exit.StartedAt.Time) && !signalled {
		return ""
	}
	return newest.Message
}

// killed reports whether the kubelet stopped the container's last run. An app that
// is told to stop may well exit 0, and its pod is then called Succeeded.
func (s *subject) killed(c container) bool {
	exit, kill := c.State.Terminated, s.lastKill(c)
	return exit != nil && kill != nil && !kill.Time.Before(exit.StartedAt.Time) && !kill.Time.After(exit.FinishedAt.Time)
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

// lastKill returns the newest event in which the kubelet stops a container for a fault.
func (s *subject) lastKill(c container) *Event {
	var newest *Event
	for _, words := range []string{"failed liveness probe", "failed startup probe", "PostStartHook"} {
		if e := s.latest(c.Name, words, "Killing"); e != nil && (newest == nil || e.Time.After(newest.Time)) {
			newest = e
		}
	}
	if newest != nil || s.Spec.RestartPolicy != corev1.RestartPolicyNever || s.DeletionTimestamp != nil {
		return newest
	}
	// Where it will not restart the container, it gives no reason.
	stop := s.latest(c.Name, "Stopping container", "Killing")
	for _, probe := range []string{"Liveness", "Startup"} {
		if stop != nil && s.latest(c.Name, probe+" probe", "Unhealthy") != nil {
			return &Event{Time: stop.Time, Message: "failed " + strings.ToLower(probe) + " probe"}
		}
	}
	return nil
}
