package release

import (
	"context"
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const stepCanary = "canary"

// CanaryStep returns the name of the step that tries a few new pods of a process type.
func CanaryStep(appType string) string { return stepCanary + ":" + appType }

// canary is that step. The type's rollout goes on from it, and undoes it if the release fails.
type canary struct {
	deployer
	// ready yields, once its pods are ready or it has turned out to have none, whether it stands for all new pods of its type.
	ready chan bool
}

// tryCanaries tries all process types at the same time. No old pod stops until all have passed.
func tryCanaries(r *Release, env envSource) phase {
	p := without(stepCanary)
	for _, process := range r.request.Running() {
		if r.request.Canary == nil || r.request.Canary.Pods == 0 || process.Recreate || wantsNoPods(process) {
			continue
		}
		s := &canary{deployer: deployer{release: r, process: process, state: deployerState{release: r}}, ready: make(chan bool, 1)}
		s.step = step{
			name: CanaryStep(process.AppType), state: &s.state, guard: s.guardPods,
			run:       func(ctx context.Context, _ *task.Task) error { return s.prove(ctx, env) },
			isSkipped: func() bool { return s.state.NoCanary != "" },
		}
		p.steps, r.canaries = append(p.steps, &s.step), append(r.canaries, s)
	}
	return p
}

func wantsNoPods(process spec.Workload) bool {
	return process.Replicas != nil && *process.Replicas == 0
}

// canaryOf returns the step of a process type, or nil.
func (r *Release) canaryOf(appType string) *canary {
	if at := slices.IndexFunc(r.canaries, func(s *canary) bool { return s.process.AppType == appType }); at >= 0 {
		return r.canaries[at]
	}
	return nil
}

func canaryWindow(request spec.Release) assess.Window {
	if seconds := request.Canary.Seconds; seconds != nil {
		return assess.Window{Length: task.Seconds(*seconds)}
	}
	return windowOf(request)
}

func (s *canary) trial() deploy.Canary {
	request := s.release.request
	c := deploy.Canary{
		Deploy: s.deploy(), Pods: request.Canary.Pods, Window: canaryWindow(request),
		OneRestart: !slices.Contains(request.Canary.StateMaxRestarts, s.process.AppType),
	}
	if metricsFor := s.task.Cluster.CanaryMetrics; metricsFor != nil {
		c.ReadMetrics = metricsFor(s.process)
	}
	return c
}

func (s *canary) prove(ctx context.Context, env envSource) error {
	whyNot, err := s.trial().Prove(ctx, s.prepareEnv(env), func() { s.tellReady(true) })
	if err != nil {
		return err
	}
	if why := describeNoCanary(whyNot); why != "" {
		s.task.Logf(jobs.Info, "there is no canary, because %s", why)
	}
	s.state.NoCanary = whyNot
	s.task.SaveSoon()
	s.tellReady(s.standsForAll())
	return nil
}

func (s *canary) tellReady(standsForAll bool) {
	select {
	case s.ready <- standsForAll:
	default:
	}
}

// standsForAll reports whether a canary that has ended leaves none of the pods untried that its type will get.
func (s *canary) standsForAll() bool {
	whyNot := s.state.NoCanary
	return whyNot == "" || whyNot == workload.PodsAreKept || whyNot == workload.ScaledToZero && s.process.Replicas == nil
}

// describeNoCanary returns "" for a lack of room, which has a warning.
func describeNoCanary(whyNot workload.NoCanary) string {
	return map[workload.NoCanary]string{
		workload.TypeIsNew: "the process type is new", workload.NothingReady: "no old pod is ready",
		workload.ScaledToZero: "the process type has no pods", workload.PodsAreKept: "the pods that serve are kept",
	}[whyNot]
}

func (s *canary) guardPods(ctx context.Context, _ *task.Task, over <-chan struct{}) error {
	if !s.hasPods() {
		return nil
	}
	return s.trial().Guard(ctx, over)
}

// hasPods reports whether the canary has been written, and no rollout has gone on from it.
func (s *canary) hasPods() bool { return s.state.Rollout != nil && !s.release.rolloutsHaveBegun() }

// confirmCanaries keeps every rollout from beginning while one canary, which had passed, has exited since.
func (r *Release) confirmCanaries(ctx context.Context, _ *task.Task) error {
	// While it waits for one, another may exit. Each rollout looks at its own once more, so this need not go on for ever.
	const mostRounds = 3
	for round, again := 0, true; again && round < mostRounds; round++ {
		again = false
		for _, s := range slices.DeleteFunc(slices.Clone(r.canaries), func(s *canary) bool { return !s.hasPods() }) {
			hadExited, err := s.trial().Confirm(ctx, r.stopping.Done())
			if err := r.failAfterAll(&s.step, err); err != nil {
				return err
			}
			if r.stopping.Err() != nil {
				return retry.ErrStopped
			}
			again = again || hadExited
		}
	}
	return nil
}

// awaitReady waits until the canary's pods are ready, and reports whether it stands for all new pods of its type.
func (s *canary) awaitReady(ctx context.Context) (standsForAll bool) {
	if s.shown.Ended() {
		return s.standsForAll()
	}
	select {
	case standsForAll = <-s.ready:
	case <-s.release.stopping.Done():
	case <-ctx.Done():
	}
	return standsForAll
}
