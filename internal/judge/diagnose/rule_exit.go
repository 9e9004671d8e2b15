package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// suspectFor is how long a restarted container must outlast its previous run
// before that run's end stops being the likeliest cause.
const suspectFor = 10 * time.Second

// ends returns how often a container has ended without being done.
func (s *subject) ends(c container) int32 {
	exit := c.lastExit()
	if exit == nil || c.State.Running != nil || c.beingMade() || exit.Reason == restartingAll {
		return c.RestartCount
	}
	// The restart count takes in this end only with the next start.
	if s.faultyExit(c, exit) || s.isPlanned(c, exit) {
		return c.RestartCount + 1
	}
	return c.RestartCount
}

// exits returns how often a container has ended when it should not have.
func (s *subject) exits(c container) int32 { return max(s.ends(c)-s.memory.planned[c.Name].all, 0) }

// exitsBefore returns the exits so far of a pod that is older than the job.
func (s *subject) exitsBefore(began time.Time) map[string]int32 {
	if !s.CreationTimestamp.Time.Before(began.Truncate(time.Second)) {
		return nil
	}
	var earlier map[string]int32
	for c := range containers(s.Pod) {
		last := c.lastExit()
		if s.policy.RecentExitsCount && last != nil && (c.State.Running == nil || s.now.Sub(last.FinishedAt.Time) < RecentFor) {
			continue
		}
		if exits := s.exits(c); exits > 0 {
			earlier = with(earlier, c.Name, exits)
		}
	}
	return earlier
}

func (s *subject) anyExit() bool {
	return anyContainer(s.Pod, func(c container) bool { return c.lastExit() != nil && c.lastExit().ExitCode != 0 })
}

// exited names a container that has ended, by why it did. If it was only restarted with all others, it names the one at fault.
func (s *subject) exited(c container) *judge.Failure {
	if exit := c.lastExit(); exit != nil && exit.Reason == restartingAll {
		c = append(c.restartedBy(), c)[0]
	}
	exit := c.lastExit()
	if exit == nil || !s.faultyExit(c, exit) && !s.killed(c) || s.isPlanned(c, exit) || c.sidecar() && s.ended() {
		return nil
	}
	if s.policy.OneLook && !s.exitCountsAtOneLook(c, exit) {
		return nil
	}
	final := s.ended() || c.restartPolicy() == corev1.RestartPolicyNever && c.State.Running == nil && !s.restartFollows(c, exit)
	cause := s.exitCause(c, s.whyExited(c, exit), s.exits(c))
	if exit.Reason != restartingAll {
		cause.ExitCode = &exit.ExitCode
	}
	cause.WantsOutput = cause.Reason == judge.CrashLoop && mayBeExecError(exit) && !s.memory.outputRead
	if c.State.Terminated == nil {
		cause.Logs = judge.PreviousRun
	}
	if final && cause.Reason == judge.CrashLoop && exit.ExitCode != 0 {
		cause.Reason, cause.Hint = judge.NonZeroExit, "The command has failed. Its last lines of output usually say why."
	}
	if final || cause.Exits > s.policy.MaxRestarts {
		return cause
	}
	cause.Fails = judge.AtDeadline
	if running := c.State.Running; running != nil {
		lasted := max(exit.FinishedAt.Sub(exit.StartedAt.Time), 0)
		if exit.StartedAt.Unix() <= 0 {
			lasted = 0
		}
		cause.LapsesAt = running.StartedAt.Add(lasted + suspectFor)
		if cause.Exits <= 0 || !s.now.Before(cause.LapsesAt) {
			return nil
		}
	}
	return cause
}

// ending is why a container ended: what happened to it, what was said of that, and the hints of a judge.Failure.
type ending struct{ reason, what, detail, hint, manifestHint string }

// exitCause is the cause of a container that has exited so many times, the last of them with this ending.
func (s *subject) exitCause(c container, why ending, exits int32) *judge.Failure {
	what := "container " + c.Name + " " + why.what
	if exits > 1 {
		what += fmt.Sprintf(", %d times", exits)
	}
	return &judge.Failure{
		Reason: why.reason, Message: WithDetail(what, why.detail), Hint: why.hint, ManifestHint: why.manifestHint,
		Container: c.Name, Clues: judge.Clues{Logs: judge.CurrentRun, Exits: exits - s.memory.earlierExits[c.Name]},
	}
}

func (s *subject) whyExited(c container, exit *corev1.ContainerStateTerminated) ending {
	switch killed := s.killedFor(c, exit); {
	case exit.Reason == restartingAll && killed == "":
		return c.restartedWithAll()
	case exit.Reason == "OOMKilled", exit.Reason == "StartError" && tooSmallToStart(exit.Message):
		return c.outOfMemory()
	case exit.Reason == "StartError":
		return ending{reason: judge.StartFailed, what: "could not be started", detail: c.runtimeError(exit.Message),
			hint: "This is likely the node's fault, not the app's. Try again, or have the node's container runtime checked."}
	case s.hookFailed(c, exit):
		return ending{reason: judge.HookFailed, what: "was stopped because its post-start hook failed", detail: s.hookError(c),
			hint: "Check the post-start hook (lifecycle_post_start). It is run by /bin/bash, which the image must have.", manifestHint: "Check the post-start hook."}
	case killed == judge.LivenessFailed:
		return ending{reason: judge.LivenessFailed, what: "was stopped for failing its liveness probe", detail: s.probeOutput(c, "Liveness"),
			hint: "Check the probe's port and path. If the app is only slow to start, add a startupProbe or raise initialDelaySeconds."}
	case killed == judge.StartupFailed:
		return ending{reason: judge.StartupFailed, what: "was stopped for failing its startup probe", detail: s.probeOutput(c, "Startup"), hint: startupHint}
	case s.policy.OneLook && len(s.events) == 0 && looksSignalled(exit) && (c.spec.LivenessProbe != nil || c.spec.StartupProbe != nil):
		return ending{reason: judge.CrashLoop, what: fmt.Sprintf("exited with code %d", exit.ExitCode),
			hint: "Its liveness or startup probe may have had it stopped, which only the pod's events tell."}
	case exit.ExitCode == 0:
		return ending{reason: judge.CrashLoop, what: "exited with code 0",
			hint:         "This process must keep running: do not let it go into the background, and use a one-off run for a command that ends.",
			manifestHint: "This process must keep running: do not let it go into the background, and use a Job for a command that ends."}
	default:
		return ending{reason: judge.CrashLoop, what: fmt.Sprintf("exited with code %d", exit.ExitCode),
			hint: "The process keeps ending after it starts. Its last lines of output usually say why."}
	}
}

// tooSmallToStart reports whether runc or crun ran out of memory inside the container's limit.
func tooSmallToStart(said string) bool {
	return mentions(said, "was oom-killed", "possibly oom-killed", "memory limit could be too low")
}

const startupHint = "Check the probe's port and path, or raise its failureThreshold."
