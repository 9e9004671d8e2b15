package assess

import (
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/phrase"
)

// RolledOut is the goal that a Deployment has its count of the rollout's own pods, all ready, and that no older
// pod is still in service. Once a pod that had been ready has exited, that must hold for a quiet window.
func RolledOut(rollout Rollout, limits judge.WaitLimits) Goal { return newRolledOut(rollout, limits) }

type rolledOut struct {
	rules
	pods  *trial
	timer timer
}

func newRolledOut(rollout Rollout, limits judge.WaitLimits) *rolledOut {
	rollout.NewLiveness = 0 // The watch that follows sees to that.
	pods := newTrial(rollout)
	policy := diagnose.Policy{WaitLimits: limits, MinReady: rollout.minReady(), Watching: true}
	return &rolledOut{rules: rules{policy: policy}, pods: pods, timer: timer{trials: []*trial{pods}}}
}

func (g *rolledOut) Assess(s *State) Result {
	r := g.pods.look(s)
	if r.Uncounted {
		return r
	}
	g.timer.hold(&r, s)
	if r.Met {
		g.pods.warnIfIdle(&r)
	}
	g.pods.warnOfMesh(&r)
	return r
}

// RolledBack is the goal that the spec which was written back after a failure has its pods ready.
func RolledBack(rollout Rollout, limits judge.WaitLimits) Goal {
	return &rolledBack{startRules(limits, rollout.minReady()), newRolloutPods(rollout)}
}

type rolledBack struct {
	rules
	pods rolloutPods
}

func (g *rolledBack) Assess(s *State) Result {
	d, cause := g.pods.rollout.find(s)
	if cause != nil {
		return interruptedBy(cause)
	}
	r := g.pods.assess(s, d, kinds.RolloutState(d, s.Objects))
	// The old pods may be all there is just now, while the controller is still about
	// to act on the failed template. So wait until it has seen the restored one.
	r.Met = r.Met && d.Observed
	return r
}

// SafeToLower is the goal that a rollout's count may be lowered to replicas, which stops
// old pods. That is so once one new pod is ready. It is also met, with the Cause, if
// there is no room for a new pod until old ones go.
func SafeToLower(rollout Rollout, replicas int32, limits judge.WaitLimits) Goal {
	return safeToLower{newRolledOut(rollout, limits), int(replicas)}
}

type safeToLower struct {
	*rolledOut
	replicas int
}

func (g safeToLower) Assess(s *State) Result {
	r := g.rolledOut.Assess(s)
	if r.Uncounted {
		return r
	}
	r.Progress.Desired, r.Progress.Ready = g.replicas, min(r.Progress.Ready, g.replicas)
	r.Pending = phrase.Ready(r.Progress.Ready, g.replicas)
	switch {
	case r.Progress.Ready > 0 && !r.Fatal:
		r.Met, r.Cause = true, nil
	case r.Cause != nil && r.Cause.NoRoom && r.Cause.Fails.NeedsRoom() && !r.waitsForRoom:
		// The cache may show the refusal of a second pod before it shows the first.
		r.Met, r.NeedsLiveRead = true, true
	}
	return r
}
