package assess

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// longestSuspicion is the most that a wait stays to see whether a restarted container outlasts its last run.
const longestSuspicion = 90 * time.Second

// ForeignRollout describes a Deployment that someone else has written, in which every container
// counts, and returns the time that its pods get. timeout is in seconds.
func ForeignRollout(d *appsv1.Deployment, timeout int32) (*Rollout, TimeBudget) {
	rollout, pod := RolloutOf(d), &d.Spec.Template.Spec
	rollout.MinReady, rollout.onlyWatched = d.Spec.MinReadySeconds, true
	unprobed := func(c corev1.Container) bool { return c.ReadinessProbe == nil }
	unprobedSidecar := func(c corev1.Container) bool {
		return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && unprobed(c)
	}
	if slices.ContainsFunc(pod.Containers, unprobed) || slices.ContainsFunc(pod.InitContainers, unprobedSidecar) {
		rollout.MinReady = max(rollout.MinReady, judge.DefaultMinReady)
	}
	budget := budgetOfAllContainers(pod)
	budget.Timeout, budget.MinReady, budget.Batches = seconds(timeout), rollout.minReady(), Batches(d, rollout.Replicas)
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		budget.Timeout += diagnose.GracePeriod(pod)
	}
	return rollout, budget
}

// ForeignRolledOut is RolledOut for a ForeignRollout, whose pods may have been running, and failing, before the wait began.
// A pod that is ready between two exits does not count.
func ForeignRolledOut(rollout Rollout, limits judge.WaitLimits) Goal {
	pods := newTrial(rollout)
	goal := rolledOut(pods, limits)
	goal.policy.RecentExitsCount = true
	return goal.amended(func(s *State, r *Result) {
		for _, pod := range pods.current {
			suspectUntil := pod.LookAgain
			if !pod.Available || pod.Cause == nil || !pod.Fatal && suspectUntil.Sub(s.Now) > longestSuspicion {
				continue
			}
			r.Met = false
			r.blame(pod.Problem, pod)
			if !pod.Fatal && suspectUntil.After(r.WantsDeadline.NotBefore) {
				r.WantsDeadline.NotBefore, r.WantsDeadline.Why = suspectUntil.Add(time.Second), "pod "+pod.Name+" has restarted, and has yet to outlast its last run"
			}
		}
	})
}
