package assess

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// watchWindows is how many windows a watch's deadline allows for, beyond the timeout.
const watchWindows = 3

// Window is how long a watch's pods must stay up and ready, together.
type Window struct {
	Length time.Duration
	// OutlastsLiveness lengthens it until each pod's liveness probe has had the time to fail.
	OutlastsLiveness bool
}

// Watch is a time for which rollouts that have met RolledOut must stay up. StayUp is its goal.
type Watch struct {
	Window
	Rollouts []Watched
	// MinReady is how long a pod must have been ready before the window can begin.
	MinReady time.Duration
}

// Watched is one rollout of a watch.
type Watched struct {
	// AppType is the caller's name for it. A failure of this rollout has it too.
	AppType string
	Rollout Rollout
	Limits  judge.WaitLimits
	// LivenessProbes are those of its pods that count. Any may be nil.
	LivenessProbes []*corev1.Probe
}

// Limits returns those of the watch as a whole: the first rollout's, with the longest timeout of all.
func (w Watch) Limits() judge.WaitLimits {
	limits := w.Rollouts[0].Limits
	for _, watched := range w.Rollouts {
		limits.Timeout = max(limits.Timeout, watched.Limits.Timeout)
	}
	return limits
}

// TimeAllowed returns how long the watch may take, if its pods get timeout to be all ready again.
func (w Watch) TimeAllowed(timeout time.Duration) time.Duration {
	return timeout + watchWindows*w.longestWindow()
}

// Announce returns the lines that tell what the watch waits for. The first goes on from opening, such as "waiting for all pods".
func (w Watch) Announce(opening string) (lines []string) {
	if w.Length > 0 {
		lines = append(lines, opening+" to stay up and ready for "+phrase.Seconds(w.Length))
	}
	switch longest := w.longestWindow(); {
	case longest <= w.Length:
		return lines
	case w.OutlastsLiveness:
		return append(lines, "and until each has had the "+phrase.Seconds(longest)+" that its liveness probe can take to fail")
	default:
		return append(lines, "a liveness probe is new or changed, so the job waits until it has been tried on each new pod")
	}
}

// longestWindow returns the window as liveness probes may lengthen it.
func (w Watch) longestWindow() time.Duration {
	longest := w.Length
	for _, watched := range w.Rollouts {
		longest = max(longest, seconds(watched.Rollout.NewLiveness))
		for _, probe := range watched.LivenessProbes {
			if w.OutlastsLiveness {
				longest = max(longest, diagnose.LivenessTime(probe))
			}
		}
	}
	return longest
}

// StayUp is the goal that a watch's rollouts stay complete for its window, in which no container
// exits and no pod loses its readiness. A window of no length asks only that they are all complete at one
// moment. Whatever its length, it gives a new liveness probe its first chance, and is at least 30 s after an exit.
func StayUp(watch Watch) Goal { return stayUp(watch, newTrial) }

func stayUp(watch Watch, trialOf func(Rollout) *trial) Goal {
	window, limits := &windowTimer{Window: watch.Window}, map[types.UID]judge.WaitLimits{}
	for _, watched := range watch.Rollouts {
		trial := trialOf(watched.Rollout)
		trial.appType = watched.AppType
		trial.exits.markComplete()
		window.trials, limits[watched.Rollout.UID] = append(window.trials, trial), watched.Limits
	}
	policy := &diagnose.Policy{WaitLimits: watch.Limits(), MinReady: watch.MinReady, Watching: true}
	return Goal{assess: window.assessAll, policy: policy, limitsByDeployment: limits}
}

// assessAll looks at all trials, and times their window.
func (t *windowTimer) assessAll(s *State) Result {
	r := Result{Met: true, Stage: diagnose.StageRunning.String()}
	for _, trial := range t.trials {
		own := trial.look(s)
		own.appType = trial.appType
		if own.Uncounted {
			return own
		}
		r.include(&own)
	}
	t.hold(&r, s)
	if !r.Met {
		t.explainTimeout(&r)
	}
	t.nameTypeOfSuspect(&r, s)
	if !t.runs() {
		return r
	}
	r.Stage = StageWatching
	for _, trial := range t.trials {
		if r.Met {
			trial.warnIfIdle(&r)
		}
	}
	return r
}

// nameTypeOfSuspect finds the rollout of the pod that a failure would name, if it would name one.
func (t *windowTimer) nameTypeOfSuspect(r *Result, s *State) {
	if pod := r.Suspect(); pod != nil {
		_, deployment := s.Objects.OwnerOf(pod.Pod)
		for _, trial := range t.trials {
			if trial.rollout.UID == deployment {
				r.appType = trial.appType
			}
		}
	}
}

// WatchUntilStopped is the goal of a complete rollout that waits for others. It is never met, and fails as a watch does.
func WatchUntilStopped(watched Watched) Goal {
	return StayUp(Watch{Rollouts: []Watched{watched}}).amended(func(_ *State, r *Result) {
		// The watch that follows has the last word on the pods.
		r.Met, r.Warnings, r.Stage = false, nil, diagnose.StageRunning.String()
	})
}

// include adds the pods and the cause of one rollout's result to that of several.
func (r *Result) include(own *Result) {
	r.Met = r.Met && own.Met
	r.Progress.Desired, r.Progress.Ready = r.Progress.Desired+own.Progress.Desired, r.Progress.Ready+own.Progress.Ready
	r.Progress.Terminating += own.Progress.Terminating
	r.blame(diagnose.Problem{Cause: own.Cause, Fatal: own.Fatal, WaitsForRoom: own.waitsForRoom}, own.blamed)
	if own.Cause != nil && r.Cause == own.Cause {
		r.appType = own.appType
	}
	r.lookAgainAt(own.LookAgain)
	r.Exits = cmp.Or(own.Exits, r.Exits)
	if own.slowest != nil && (r.slowest == nil || isSlower(own.slowest, r.slowest)) {
		r.slowest = own.slowest
	}
	if own.WantsEventsOf != nil {
		r.WantsEventsOf = own.WantsEventsOf
	}
	if own.WantsDeadline.SlowPullOf != "" {
		r.WantsDeadline.SlowPullOf = own.WantsDeadline.SlowPullOf
	}
}
