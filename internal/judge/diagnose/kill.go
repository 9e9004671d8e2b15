package diagnose

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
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
	if kill == nil || kill.at.Before(exit.StartedAt.Time) && !looksSignalled(exit) {
		return ""
	}
	return kill.reason
}

// looksSignalled reports whether an exit may be the answer to SIGTERM or SIGKILL.
func looksSignalled(exit *corev1.ContainerStateTerminated) bool {
	return exit.ExitCode == 0 || exit.ExitCode == 137 || exit.ExitCode == 143
}

// killed reports whether the kubelet stopped the container's last run. An app that
// is told to stop may well exit 0, and its pod is then called Succeeded.
func (s *subject) killed(c container) bool {
	exit, kill := c.State.Terminated, s.lastKill(c)
	return exit != nil && kill != nil && !kill.at.Before(exit.StartedAt.Time) && !kill.at.After(exit.FinishedAt.Time)
}

// lastKill returns the newest time that the kubelet stopped a container for a fault, or nil.
func (s *subject) lastKill(c container) *faultKill {
	var newest *faultKill
	for _, fault := range [][2]string{
		{judge.LivenessFailed, "failed liveness probe"}, {judge.StartupFailed, "failed startup probe"}, {judge.HookFailed, "PostStartHook"},
	} {
		if e := s.lastEvent(c.Name, fault[1], "Killing"); e != nil && (newest == nil || e.Time.After(newest.at)) {
			newest = &faultKill{fault[0], e.Time}
		}
	}
	if newest != nil || s.Spec.RestartPolicy != corev1.RestartPolicyNever || s.DeletionTimestamp != nil {
		return newest
	}
	// For a container that it will not restart, the kubelet's event gives no reason.
	switch stop := s.lastEvent(c.Name, "Stopping container", "Killing"); {
	case stop != nil && s.probeOutput(c, "Liveness") != "":
		return &faultKill{judge.LivenessFailed, stop.Time}
	case stop != nil && s.probeOutput(c, "Startup") != "":
		return &faultKill{judge.StartupFailed, stop.Time}
	default:
		return nil
	}
}

// hookFailed reports whether a container's exit is the work of its post-start hook. The
// kubelet also reports a failed hook if the app has crashed before a sound one could run.
func (s *subject) hookFailed(c container, exit *corev1.ContainerStateTerminated) bool {
	if c.waitingFor() == "PostStartHookError" {
		s.memory.hookErrors = with(s.memory.hookErrors, c.Name, c.State.Waiting.Message)
	} else if s.killedFor(c, exit) != judge.HookFailed {
		return false
	}
	said := s.memory.hookErrors[c.Name]
	switch {
	case exit.ExitCode == 137 || exit.ExitCode == 143:
		return true // The app was still running when the kubelet stopped it.
	case hookExit.MatchString(said) && !mentions(said, "exited with 137") || mentions(said, `exec: "`, "executable file"):
		return true // The hook has run, or was not there to be run.
	default:
		return exit.ExitCode == 0 && said == ""
	}
}

// hookExit matches the part of the kubelet's message that has a hook's exit code and output.
var hookExit = regexp.MustCompile(`exited with \d+: .*`)

// hookError returns what went wrong in a container's hook, without the script that the kubelet quotes.
func (s *subject) hookError(c container) string {
	said := s.memory.hookErrors[c.Name]
	if all := hookExit.FindString(said); all != "" {
		said = "it " + all
	} else if at := strings.LastIndex(said, `exec: "`); at >= 0 {
		said = said[at:]
	} else {
		_, said, _ = strings.Cut(said, " failed - error: ")
	}
	said, _, _ = strings.Cut(said, ", message: ")
	return strings.TrimRight(said, ": \n")
}

// beingKilled reports whether the kubelet has begun to stop a container that still shows as running, and
// may for its whole grace period. A kill in the second of the start is taken for that of the run before.
func (s *subject) beingKilled(c container) bool {
	if !s.policy.Watching || c.State.Running == nil {
		return false
	}
	kill := s.lastKill(c)
	return kill != nil && kill.at.Truncate(time.Second).After(c.State.Running.StartedAt.Time)
}

// killBegun names a container whose exit is certain, and counts that exit already.
func (s *subject) killBegun(c container) *judge.Failure {
	if !s.beingKilled(c) {
		return nil
	}
	why := s.whyExited(c, &corev1.ContainerStateTerminated{StartedAt: c.State.Running.StartedAt})
	cause := s.exitCause(c, why, s.exits(c)+1)
	if cause.Exits <= s.policy.MaxRestarts {
		cause.Fails = judge.AtDeadline
	}
	return cause
}

// countExits adds up the exits of all containers, and reports whether one more has been begun by the kubelet.
func (s *subject) countExits() (exits int32, killing bool) {
	for c := range containers(s.Pod) {
		exits += s.ends(c) - s.memory.planned[c.Name].watched
		if s.beingKilled(c) {
			exits, killing = exits+1, true
		}
	}
	return exits, killing
}
