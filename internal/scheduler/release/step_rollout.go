package release

import (
	"context"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const stepRollout = "rollout"

// RolloutStep returns the name of the step that deploys a process type.
func RolloutStep(appType string) string { return stepRollout + ":" + appType }

// rollout is the step that deploys a process type.
type rollout struct {
	deployer
	// canary is nil if the request has none for the process type.
	canary *canary
}

// rollOut deploys all process types at the same time.
func rollOut(r *Release, processes []spec.Workload, env envSource) phase {
	p, window := phase{kinds: []string{stepRollout}, changes: r.describeWritten}, windowOf(r.request).Length
	for _, process := range processes {
		process.WatchSeconds, process.NoWatch = int32(window/time.Second), process.NoWatch || window == 0
		s := &rollout{deployer{release: r, process: process, state: deployerState{release: r}}, r.canaryOf(process.AppType)}
		s.step = step{
			name: RolloutStep(process.AppType), state: &s.state,
			run: func(ctx context.Context, _ *task.Task) error {
				s.takeOverCanary()
				return s.deploy().RollOut(ctx, s.prepareEnv(env))
			},
			guard: func(ctx context.Context, t *task.Task, over <-chan struct{}) error {
				target := t.Open(appcache.ProcessType(t.Namespace, process.AppType), process.WaitLimits)
				return t.WatchUntil(ctx, target, assess.WatchUntilStopped(s.watched()), over, otherTypes{&s.deployer}.HearOfExits)
			},
			takeStock: func(*task.Task) { s.inCharge().noteTriedBuilds() },
			undo:      func(ctx context.Context, _ *task.Task) error { return s.inCharge().restore(ctx) },
		}
		p.steps, r.rollouts = append(p.steps, &s.step), append(r.rollouts, s)
	}
	return p
}

// withTriedProbes returns processes whose liveness probes get no time to show themselves.
// Going back is urgent, and its probes have been tried before.
func withTriedProbes(processes []spec.Workload) []spec.Workload {
	processes = slices.Clone(processes)
	for i := range processes {
		processes[i].NoWatch = true
	}
	return processes
}

func (r *Release) rolloutsHaveBegun() bool {
	return slices.ContainsFunc(r.rollouts, func(s *rollout) bool { return s.hasBegun() })
}

// inCharge returns the step that answers for the Deployment: the canary's, from before its write until the rollout takes over.
// That one is undone, so that all types are restored at the same time however far each has come.
func (s *rollout) inCharge() *deployer {
	if s.canary != nil && s.canary.state.Previous != nil && s.state.Rollout == nil {
		return &s.canary.deployer
	}
	return &s.deployer
}

// takeOverCanary moves what the canary knows of the Deployment to the rollout, which has it first.
func (s *rollout) takeOverCanary() {
	if from := s.inCharge(); from != &s.deployer {
		s.state.DeploymentState = from.state.DeploymentState
		s.task.SaveSoon()
		from.state.DeploymentState = workload.DeploymentState{}
		from.task.SaveSoon()
	}
}

func (s *rollout) watched() assess.Watched { return deploy.Watched(s.process, s.state.Rollout) }

func (s *rollout) replacedPods() bool {
	return s.state.Previous == nil || s.state.Rollout.Template != s.state.Previous.Template
}
