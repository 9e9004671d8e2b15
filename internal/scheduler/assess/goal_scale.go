package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// ScaledUp is the goal that a Deployment has the rollout's count of pods, all ready.
func ScaledUp(rollout Rollout) Goal { return &scaledUp{newRolloutPods(rollout)} }

type scaledUp struct{ pods rolloutPods }

func (g *scaledUp) Assess(s *State) Result {
	d, cause := findScaled(s, &g.pods.rollout)
	if cause != nil {
		return interruptedBy(cause)
	}
	// A paused Deployment scales the pods that it has, whatever their template.
	isCurrent := func(rs *snapshot.ReplicaSet) bool { return d.Paused || g.pods.rollout.hasTemplate(rs) }
	return g.pods.assess(s, d, isCurrent)
}

// ScaledDown is the goal that a Deployment's pods beyond the rollout's count are gone.
func ScaledDown(rollout Rollout, stuck StuckPods) Goal { return &scaledDown{rollout, stuck} }

type scaledDown struct {
	rollout Rollout
	stuck   StuckPods
}

func (g *scaledDown) Assess(s *State) Result {
	d, cause := findScaled(s, &g.rollout)
	if cause != nil {
		return interruptedBy(cause)
	}
	return assessSurplus(s, d, func(*snapshot.ReplicaSet) bool { return true }, g.stuck)
}

// ScaledAgain is the goal of a scale, made at now, to the count that the Deployment
// had already. It may repeat a scale up or a scale down, so it waits for both.
func ScaledAgain(rollout Rollout, stuck StuckPods, now time.Time) Goal {
	pods := newRolloutPods(rollout)
	pods.refusalsFrom = now.Add(retryTime) // The write has woken the ReplicaSet.
	return &scaledAgain{scaledUp{pods}, stuck}
}

type scaledAgain struct {
	up    scaledUp
	stuck StuckPods
}

func (g *scaledAgain) Assess(s *State) Result {
	if r := g.up.Assess(s); !r.Met || r.Progress.Terminating == 0 {
		return r
	}
	// The terminating pods of an earlier release are not this scale's concern.
	return assessSurplus(s, s.Objects.Deployments[g.up.pods.rollout.UID], (*snapshot.ReplicaSet).Active, g.stuck)
}

// findScaled returns the Deployment, or why its count is no longer the rollout's.
func findScaled(s *State, rollout *Rollout) (*snapshot.Deployment, *diagnose.Cause) {
	d, cause := rollout.findWithPods(s)
	if cause == nil && d.Replicas != rollout.Replicas {
		return nil, Interrupted("someone else, perhaps an autoscaler, set Deployment %s to %d replicas", d.Name, d.Replicas)
	}
	return d, cause
}

// assessSurplus is met when the ReplicaSets that count have no more pods than the Deployment is to keep.
func assessSurplus(s *State, d *snapshot.Deployment, counts func(*snapshot.ReplicaSet) bool, stuck StuckPods) Result {
	r, left := awaitingRemoval(s), 0
	for _, pod := range s.Pods {
		rs, owner := ownerOf(s.Objects, pod.Pod)
		finished := pod.Ended && pod.State != diagnose.Terminating
		if owner == d.UID && counts(rs) && !finished && r.countRemaining(s, pod, stuck) {
			left++
		}
	}
	r.Progress.Desired = int(d.Replicas)
	r.Met, r.Pending = left <= podsToKeep(s, d) && d.Observed, phrase.Pods(left)+" left"
	return r
}

// podsToKeep returns how many pods a Deployment goes on having. One whose rollout is stuck keeps its surge too.
func podsToKeep(s *State, d *snapshot.Deployment) int {
	var sets, pods int
	for _, rs := range s.Objects.ReplicaSets {
		if rs.Owner == d.UID && rs.Active() {
			sets, pods = sets+1, pods+int(rs.Replicas)
		}
	}
	if sets > 1 && d.Replicas > 0 {
		return pods
	}
	return int(d.Replicas)
}
