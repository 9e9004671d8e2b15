package assess

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// longestSuspicion is the most that a wait stays to see whether a restarted container outlasts its last run.
const longestSuspicion = 90 * time.Second

// OthersRollout describes a Deployment that someone else has written, in which every container
// counts, and returns the time that its pods get. timeout is in seconds.
func OthersRollout(d *appsv1.Deployment, timeout int32) (*Rollout, Budget) {
	rollout, pod := RolloutOf(d), &d.Spec.Template.Spec
	rollout.MinReady, rollout.onlyWatched = d.Spec.MinReadySeconds, true
	unprobed := func(c corev1.Container) bool { return c.ReadinessProbe == nil }
	unprobedSidecar := func(c corev1.Container) bool {
		return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && unprobed(c)
	}
	if slices.ContainsFunc(pod.Containers, unprobed) || slices.ContainsFunc(pod.InitContainers, unprobedSidecar) {
		rollout.MinReady = max(rollout.MinReady, spec.DefaultMinReady)
	}
	budget := budgetOfAllContainers(pod)
	budget.Timeout, budget.MinReady, budget.Batches = seconds(timeout), rollout.MinReadyTime(), Batches(d, rollout.Replicas)
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		budget.Timeout += diagnose.GracePeriod(pod)
	}
	return rollout, budget
}

// Settled is RolledOut for pods that may have been running, and failing, before the wait began. A pod that
// is ready between two exits does not count.
func Settled(rollout Rollout) Goal { return settled{newRolledOut(rollout)} }

type settled struct{ *rolledOut }

func (g settled) adjust(policy *diagnose.Policy) {
	g.rolledOut.adjust(policy)
	policy.RecentExitsCount = true
}

func (g settled) Assess(s *State) Result {
	r := g.rolledOut.Assess(s)
	if r.Uncounted {
		return r
	}
	for _, pod := range g.pods.current {
		suspectUntil := pod.LookAgain
		if !pod.Available || pod.Cause == nil || !pod.Fatal && suspectUntil.Sub(s.Now) > longestSuspicion {
			continue
		}
		r.Met = false
		if r.blame(pod.Problem, pod); !pod.Fatal && suspectUntil.After(r.Wish.NotBefore) {
			r.Wish.NotBefore, r.Wish.Why = suspectUntil.Add(time.Second), "pod "+pod.Name+" has restarted, and has yet to outlast its last run"
		}
	}
	return r
}
