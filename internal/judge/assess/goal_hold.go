package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// othersLookAgain is how often a rollout asks whether a pod of another has exited, since no change of its own objects tells it.
const othersLookAgain = 500 * time.Millisecond

// UntilHoldIsDue makes a rollout's goal pause, with WantsHold, if old pods still
// serve when a new pod that had been ready has exited, be it of this rollout or of another beside it.
func UntilHoldIsDue(goal Goal, rollout Rollout) Goal {
	needQuiet := rollout.NeedQuiet
	return goal.amended(func(s *State, r *Result) {
		if r.Exits != nil {
			needQuiet = r.Exits.NeedQuiet
		}
		d, others := s.Objects.Deployments[rollout.UID], s.Objects.OthersQuietAt
		if !needQuiet && others == nil || r.Fatal || d.Recreates || d.OnHold || len(podsOf(s, kinds.RolloutState(d, s.Objects)).older) == 0 {
			return
		}
		if needQuiet || s.Now.Before(*others) {
			r.Met, r.WantsHold, r.NeedsLiveRead, r.timed = true, true, false, false
		}
		r.lookAgainAt(s.Now.Add(othersLookAgain))
	})
}

// QuietAfterExit returns how long new pods must be quiet after an exit, in a job with this window.
func QuietAfterExit(window time.Duration) time.Duration { return max(window, quietAfterExit) }

// SafeToLift is the goal that a Deployment on hold may go on. It may as soon as Kubernetes has acted on the last
// write, unless a new pod has exited since they were last quiet. They must then be so for a window, of at least 30 s.
// So must those of the rollouts beside it.
func SafeToLift(rollout Rollout, window time.Duration, limits judge.WaitLimits) Goal {
	pods := newHeldTrial(rollout, kinds.HeldState)
	return pods.quietSinceLastExit(pods.heldGoal(limits), window).amended(func(s *State, r *Result) {
		if others := s.Objects.OthersQuietAt; others != nil && s.Now.Before(*others) && r.Progress.Desired > 0 {
			r.Met, r.Stage = false, StageWatching
			r.lookAgainAt(*others)
			if others.After(r.WantsDeadline.NotBefore) {
				r.WantsDeadline.NotBefore, r.WantsDeadline.Why = others.Add(time.Second), "a new pod of another process type has exited"
			}
		}
	})
}

func (t *trial) quietSinceLastExit(goal Goal, window time.Duration) Goal {
	t.rollout.NewLiveness = 0 // The watch that follows sees to that.
	timer := &windowTimer{trials: []*trial{t}, afterExit: window}
	return goal.amended(func(s *State, r *Result) {
		d := s.Objects.Deployments[t.rollout.UID]
		if d.Replicas == 0 {
			*r = Result{Met: true, Exits: r.Exits} // No pod is left to hold, or to wait for.
			return
		}
		if !t.exits.NeedQuiet && !r.Fatal {
			r.Met, r.NeedsLiveRead = d.Observed || !d.OnHold, false
		}
		timer.hold(r, s)
		r.Progress.Desired = int(d.Replicas)
	})
}

// newHeldTrial returns the trial of some of the new pods of a Deployment on hold.
func newHeldTrial(rollout Rollout, stateOf func(*snapshot.Deployment, snapshot.Snapshot) kinds.State) *trial {
	rollout.Replicas = 0 // Someone may scale it to 0, which leaves no pod to judge.
	return newTrialOf(rollout, stateOf)
}

func (t *trial) heldGoal(limits judge.WaitLimits) Goal {
	return Goal{assess: t.look, policy: &diagnose.Policy{WaitLimits: limits, MinReady: t.rollout.minReady(), Watching: true}}
}
