package assess

import (
	"slices"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/phrase"
)

// RolledOut is the goal that a Deployment has its count of the rollout's own pods, all ready, and that no older
// pod is still in service. Once a pod that had been ready has exited, that must hold for a quiet window.
func RolledOut(rollout Rollout, limits judge.WaitLimits) Goal {
	return rolledOut(newTrial(rollout), limits).awaitingHooks()
}

func rolledOut(pods *trial, limits judge.WaitLimits) Goal {
	pods.rollout.NewLiveness = 0 // The watch that follows sees to that.
	window := &windowTimer{trials: []*trial{pods}}
	goal := Goal{assess: pods.look, policy: &diagnose.Policy{WaitLimits: limits, MinReady: pods.rollout.minReady(), Watching: true}}
	return goal.amended(func(s *State, r *Result) {
		window.hold(r, s)
		if r.Met {
			pods.warnIfIdle(r)
		}
		pods.warnOfMesh(r)
	})
}

// RolledBack is the goal that the spec which was written back after a failure has its pods ready.
func RolledBack(rollout Rollout, limits judge.WaitLimits) Goal {
	pods := newRolloutPods(rollout)
	return startGoal(limits, rollout.minReady(), func(s *State) Result {
		d, cause := pods.rollout.find(s)
		if cause != nil {
			return interruptedBy(cause)
		}
		r := pods.assess(s, d, kinds.RolloutState(d, s.Objects))
		// The old pods may be all there is just now, while the controller is still about
		// to act on the failed template. So wait until it has seen the restored one, whatever their state.
		r.Met, r.Fatal = r.Met && d.Observed, r.Fatal && d.Observed
		return r
	}).awaitingHooks()
}

// OldPodsGone is the goal that a Deployment which recreates its pods has none of an earlier template that may be running.
func OldPodsGone(rollout Rollout) Goal {
	return removalGoal(func(s *State) Result {
		d, cause := rollout.find(s)
		if cause != nil {
			return interruptedBy(cause)
		}
		r := Result{Pending: "the Deployment's controller yet to act"}
		running := slices.DeleteFunc(podsOf(s, kinds.RolloutState(d, s.Objects)).olderLeft(), func(pod *Pod) bool { return pod.Ended })
		r.Met = !d.Recreates || !r.awaitOldPods(s, running) && d.Observed
		return r
	})
}

// SafeToLower is the goal that a rollout's count may be lowered to replicas, which stops
// old pods. That is so once one new pod is ready. It is also met, with the Cause, if
// there is no room for a new pod until old ones go.
func SafeToLower(rollout Rollout, replicas int32, limits judge.WaitLimits) Goal {
	desired := int(replicas)
	return RolledOut(rollout, limits).amended(func(_ *State, r *Result) {
		r.Progress.Desired, r.Progress.Ready = desired, min(r.Progress.Ready, desired)
		r.Pending = phrase.Ready(r.Progress.Ready, desired)
		switch {
		case r.Progress.Ready > 0 && !r.Fatal:
			r.Met, r.Cause = true, nil
		case r.LacksRoom() && !r.waitsForRoom:
			// The cache may show the refusal of a second pod before it shows the first.
			r.Met, r.NeedsLiveRead = true, true
		}
	})
}
