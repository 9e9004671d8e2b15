package assess

import (
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// RolledOut is the goal that a Deployment has its count of the rollout's own pods,
// all ready, and that no older pod is still in service.
func RolledOut(rollout Rollout) Goal { return &rolledOut{rollout: rollout} }

type rolledOut struct {
	rollout  Rollout
	refusals refusals
}

func (g *rolledOut) Assess(s *State) Result {
	d, cause := g.rollout.findWithPods(s)
	if cause != nil {
		return takenOver(cause)
	}
	return assessRollout(s, d, g.rollout.hasTemplate, &g.refusals)
}

// RolledBack is the same goal for the spec that a rollback has written back.
func RolledBack(rollout Rollout) Goal { return &rolledBack{rollout: rollout} }

type rolledBack struct {
	rollout  Rollout
	refusals refusals
}

func (g *rolledBack) Assess(s *State) Result {
	d, cause := g.rollout.find(s)
	if cause != nil {
		return takenOver(cause)
	}
	r := assessRollout(s, d, g.rollout.hasTemplate, &g.refusals)
	// The old pods may be all there is just now, while the controller is still about
	// to act on the failed template. So wait until it has seen the restored one.
	r.Met = r.Met && d.Observed
	return r
}

// assessRollout counts a Deployment's pods, since its own status lags. isCurrent
// tells the ReplicaSets whose pods should be ready from those whose pods should go.
func assessRollout(s *State, d *snapshot.Deployment, isCurrent func(*snapshot.ReplicaSet) bool, refusals *refusals) (r Result) {
	r.Progress.Desired = int(d.Replicas)
	currentSet, olderSets := replicaSetsOf(s, d, isCurrent)

	var current, older int
	var refusedByNode *Pod
	for _, pod := range s.Pods {
		switch rs, owner := ownerOf(s.Objects, pod.Pod); {
		case owner != d.UID:
		case pod.State == diagnose.Terminating:
			r.Progress.Terminating++
		case pod.Ended:
			// An evicted pod is no failure: its replacement is followed.
			if rs == currentSet && pod.Cause != nil && pod.Cause.Reason == diagnose.Rejected {
				refusedByNode = pod
			}
		case isCurrent(rs):
			current++
			r.countStarting(pod)
		default:
			older++
		}
	}

	r.Met = r.Progress.Ready == r.Progress.Desired && current == r.Progress.Desired && older+olderSets == 0
	r.Stage, r.Pending = r.startingStage(), phrase.Ready(r.Progress.Ready, r.Progress.Desired)
	if !r.Met && r.Progress.Ready >= r.Progress.Desired {
		r.Stage, r.Pending = StageTerminating, r.Pending+", but others are still in service"
	}
	if d.Paused {
		r.Pending += "; the Deployment is paused"
	}
	// A ReplicaSet's failure may be left over from before the write, so it counts
	// only once the Deployment's controller has seen that write.
	if current < r.Progress.Desired && (d.Observed || currentSet == nil) {
		refusals.explainMissingPods(&r, s, d, currentSet)
	}
	if refusedByNode != nil && r.Cause == nil && r.Progress.Ready < r.Progress.Desired {
		r.Pending += "; " + refusedByNode.Cause.Message
	}
	return r
}

// replicaSetsOf returns a Deployment's current ReplicaSet, if it has one yet, and
// how many others are still meant to have pods.
func replicaSetsOf(s *State, d *snapshot.Deployment, isCurrent func(*snapshot.ReplicaSet) bool) (current *snapshot.ReplicaSet, older int) {
	for _, rs := range s.Objects.ReplicaSets {
		switch {
		case rs.Owner != d.UID:
		case isCurrent(rs) && (current == nil || rs.Active()):
			current = rs
		case rs.Active():
			older++
		}
	}
	return current, older
}
