package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// ScaledUp is the goal that a Deployment has the rollout's count of pods, all ready.
func ScaledUp(rollout Rollout, limits judge.WaitLimits) Goal {
	return scaledUp(newRolloutPods(rollout), limits)
}

func scaledUp(pods rolloutPods, limits judge.WaitLimits) Goal {
	return startGoal(limits, pods.rollout.minReady(), func(s *State) Result {
		d, cause := findScaled(s, &pods.rollout)
		if cause != nil {
			return interruptedBy(cause)
		}
		r := pods.assess(s, d, kinds.ScaleState(d, s.Objects))
		pods.warnOfMesh(&r)
		return r
	})
}

// ScaledDown is the goal that a Deployment's pods beyond the rollout's count are gone.
func ScaledDown(rollout Rollout, stuck StuckPods) Goal {
	return removalGoal(func(s *State) Result {
		d, cause := findScaled(s, &rollout)
		if cause != nil {
			return interruptedBy(cause)
		}
		return assessSurplus(s, d, func(*snapshot.ReplicaSet) bool { return true }, stuck)
	})
}

// ScaledAway is the goal of a scale to 0 that finds no Deployment: the pods that one has left behind are gone.
func ScaledAway(pods []*snapshot.Pod, stuck StuckPods) Goal {
	var left Deleted
	for _, pod := range pods {
		left.Pods = append(left.Pods, pod.UID)
	}
	return Removed(left, stuck).amended(func(_ *State, r *Result) { r.warnOfIgnoredPods() })
}

// ScaledAgain is the goal of a scale, made at now, to the count that the Deployment
// had already. It may repeat a scale up or a scale down, so it waits for both.
func ScaledAgain(rollout Rollout, stuck StuckPods, now time.Time, limits judge.WaitLimits) Goal {
	pods := newRolloutPods(rollout)
	pods.refusalsFrom = now.Add(retryTime) // The write has woken the ReplicaSet.
	return scaledUp(pods, limits).amended(func(s *State, r *Result) {
		if r.Met && r.Progress.Terminating > 0 {
			// The terminating pods of an earlier template are not this scale's concern.
			*r = assessSurplus(s, s.Objects.Deployments[rollout.UID], (*snapshot.ReplicaSet).Active, stuck)
		}
	})
}

// findScaled returns the Deployment, or why its count is no longer the rollout's.
func findScaled(s *State, rollout *Rollout) (*snapshot.Deployment, *judge.Failure) {
	d, cause := rollout.find(s)
	switch {
	case cause != nil || d.Replicas == rollout.Replicas:
		return d, cause
	case d.Replicas == 0:
		return nil, scaledToZero("Deployment", rollout.Name)
	default:
		return nil, Interrupted("someone else, perhaps an autoscaler, set Deployment %s to %d replicas", d.Name, d.Replicas)
	}
}

// assessSurplus is met when the ReplicaSets that count have no more pods than the Deployment is to keep.
func assessSurplus(s *State, d *snapshot.Deployment, counts func(*snapshot.ReplicaSet) bool, stuck StuckPods) Result {
	r, left := awaitingRemoval(s), 0
	for _, pod := range s.Pods {
		rs, owner := s.Objects.OwnerOf(pod.Pod)
		finished := pod.Ended && pod.State != diagnose.Terminating
		// A pod of an earlier Deployment of this type may still hold what a scale to 0 is meant to free.
		orphaned := d.Replicas == 0 && rs == nil && pod.Replicated
		if (orphaned || owner == d.UID && counts(rs)) && !finished && r.countRemaining(s, pod, stuck) {
			left++
		}
	}
	r.Progress.Desired = int(d.Replicas)
	r.Met, r.Pending = left <= podsToKeep(s, d) && d.Observed, phrase.Pods(left)+" left"
	r.warnOfIgnoredPods()
	return r
}

// warnOfIgnoredPods is for a scale, which counts a stuck pod as gone even if its request does not say so.
func (r *Result) warnOfIgnoredPods() {
	if r.Met {
		for _, note := range slices.Sorted(slices.Values(r.Notes)) {
			r.Warnings = append(r.Warnings, judge.Warning{Reason: judge.TerminationStuck, Message: note})
		}
	}
	r.Notes = nil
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
