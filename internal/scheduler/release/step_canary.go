package release

import (
	"context"
	"slices"
	"sync"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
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
	// ready is closed, by markReady, once its pods are ready or it has turned out to have none.
	ready     chan struct{}
	markReady func()
}

// tryCanaries tries all process types at the same time. No old pod stops until all have passed.
func tryCanaries(r *Release, env envSource) phase {
	p := without(stepCanary)
	for _, process := range r.request.Processes {
		if r.request.Canary == nil || r.request.Canary.Pods == 0 || process.Recreate || wantsNoPods(process) {
			continue
		}
		s := &canary{deployer: deployer{release: r, process: process, state: deployerState{release: r}}, ready: make(chan struct{})}
		s.markReady = sync.OnceFunc(func() { close(s.ready) })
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
	whyNot, err := s.trial().Prove(ctx, s.prepareEnv(env), s.markReady)
	if err != nil {
		return err
	}
	if why := describeNoCanary(whyNot); why != "" {
		s.task.Logf(jobs.Info, "there is no canary, because %s", why)
	}
	if whyNot != "" { // Otherwise another step may be reading it.
		s.state.NoCanary = whyNot
	}
	s.task.SaveSoon()
	s.markReady()
	return nil
}

// describeNoCanary returns "" for a lack of room, which has a warning.
func describeNoCanary(whyNot workload.NoCanary) string {
	return map[workload.NoCanary]string{
		workload.TypeIsNew: "the process type is new", workload.NothingReady: "no old pod is ready",
		workload.ScaledToZero: "the process type has no pods", workload.PodsAreKept: "the pods that serve are kept",
	}[whyNot]
}

func (s *canary) guardPods(ctx context.Context, _ *task.Task, over <-chan struct{}) error {
	if s.state.Rollout == nil {
		return nil
	}
	return s.trial().Guard(ctx, over)
}

// awaitReady waits until the canary's pods are ready. It reports whether the process type will get no new pods that it leaves untried.
func (s *canary) awaitReady(ctx context.Context) (standsForAll bool) {
	if !s.shown.Ended() {
		select {
		case <-s.ready:
		case <-s.release.stopping.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
	switch whyNot := s.state.NoCanary; whyNot {
	case "", workload.PodsAreKept:
		return true
	default:
		return whyNot == workload.ScaledToZero && s.process.Replicas == nil
	}
}
