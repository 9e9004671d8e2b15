package assess

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// Quiet is the goal that rollouts which have met RolledOut stay complete for a window, in which no container
// exits and no pod loses its readiness. A window of no length asks only that they are all complete at one
// moment. Whatever its length, it gives a new liveness probe its first chance, and is at least 30 s after an exit.
func Quiet(rollouts []Rollout, window Window) Goal { return newQuiet(rollouts, window) }

type quiet struct {
	onTrial
	timer timer
}

func newQuiet(rollouts []Rollout, window Window) *quiet {
	g := &quiet{timer: timer{Window: window}}
	for _, rollout := range rollouts {
		// The exits so far have had their quiet window.
		trial := newTrial(rollout)
		trial.exits.complete, trial.exits.NeedQuiet = true, false
		g.timer.trials = append(g.timer.trials, trial)
	}
	return g
}

func (g *quiet) Assess(s *State) Result {
	r := Result{Met: true, Stage: diagnose.StageRunning.String()}
	for _, trial := range g.timer.trials {
		own := trial.look(s)
		if own.Uncounted {
			return own
		}
		r.include(&own)
	}
	if g.timer.hold(&r, s); !r.Met {
		g.timer.explainTimeout(&r)
	}
	if !g.timer.runs() {
		return r
	}
	r.Stage = StageWatching
	for _, trial := range g.timer.trials {
		if r.Met {
			trial.warnIfIdle(&r)
		}
	}
	return r
}

// StaysUp is the goal of a complete rollout that waits for others. It is never met, and fails as a watch does.
func StaysUp(rollout Rollout) Goal { return staysUp{newQuiet([]Rollout{rollout}, Window{})} }

type staysUp struct{ *quiet }

func (g staysUp) Assess(s *State) Result {
	r := g.quiet.Assess(s)
	// The watch that follows has the last word on the pods.
	r.Met, r.Warnings, r.Stage = false, nil, diagnose.StageRunning.String()
	return r
}

func readyAt(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// include adds the pods and the cause of one rollout's result to that of several.
func (r *Result) include(own *Result) {
	r.Met = r.Met && own.Met
	r.Progress.Desired, r.Progress.Ready = r.Progress.Desired+own.Progress.Desired, r.Progress.Ready+own.Progress.Ready
	r.Progress.Terminating += own.Progress.Terminating
	r.blame(diagnose.Problem{Cause: own.Cause, Fatal: own.Fatal, WaitsForRoom: own.waitsForRoom}, own.blamed)
	r.lookAgainAt(own.LookAgain)
	if own.slowest != nil && (r.slowest == nil || isSlower(own.slowest, r.slowest)) {
		r.slowest = own.slowest
	}
	if own.WantsEventsOf != nil {
		r.WantsEventsOf = own.WantsEventsOf
	}
	if own.Wish.SlowPullOf != "" {
		r.Wish.SlowPullOf = own.Wish.SlowPullOf
	}
}
