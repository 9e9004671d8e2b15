package release

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const (
	stepRollout = "rollout"
	// minRestoreSeconds keeps a short deploy_timeout from failing a restore, which may have to start all the earlier pods again.
	minRestoreSeconds = 30
)

// RolloutStep returns the name of the step that deploys a process type.
func RolloutStep(appType string) string { return stepRollout + ":" + appType }

// CanaryStep returns the name of the step that tries a few of its new pods first.
func CanaryStep(appType string) string { return "canary:" + appType }

// rollout is the step that deploys a process type.
type rollout struct {
	step
	release *Release
	process spec.Workload
	state   rolloutState
}

// rollOut deploys all process types at the same time.
func rollOut(r *Release, processes []spec.Workload, env envSource) phase {
	p := phase{kind: stepRollout, changes: r.describeWritten}
	for _, process := range processes {
		process.NoWatch = process.NoWatch || windowOf(r.request).Length == 0
		s := &rollout{release: r, process: process, state: rolloutState{release: r}}
		s.step = step{
			name: RolloutStep(process.AppType), state: &s.state,
			run: func(ctx context.Context, t *task.Task) error {
				return s.deploy().RollOut(ctx, func(ctx context.Context) (*workload.EnvSecret, error) {
					return env(ctx, t.Writer.App(process.WaitLimits))
				})
			},
			guard: func(ctx context.Context, t *task.Task, over <-chan struct{}) error {
				return t.WatchUntil(ctx, s.watched(), over)
			},
			takeStock: s.noteTriedBuilds, undo: s.restore,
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

func (s *rollout) deploy() *deploy.Deploy {
	return deploy.New(s.task, s.release.withEnvs(s.process), &s.state.State, s.release.state.Builds[s.process.AppType])
}

func (s *rollout) watched() assess.Watched { return deploy.Watched(s.process, s.state.Rollout) }

func (s *rollout) hasBegun() bool { return s.shown.Step().Status != jobs.Queued }

func (s *rollout) replacedPods() bool {
	return s.state.Previous == nil || s.state.Rollout.Template != s.state.Previous.Template
}

// noteTriedBuilds notes what the new pods have run, before a restore removes the first of them.
func (s *rollout) noteTriedBuilds(t *task.Task) {
	if s.state.Rollout != nil {
		s.release.state.Tried.AddRollout(t.CachedObjects(s.process.AppType), s.state.Rollout)
	}
}

// restore undoes the process type as a failed deploy is undone.
func (s *rollout) restore(ctx context.Context, t *task.Task) error {
	r := s.release
	if failure := r.task.Work().Error; failure != nil && failure.Reason == judge.NamespaceNotFound {
		return nil
	}
	if s.process.Rollback && s.hasBegun() {
		r.task.SetStage(task.StageRollingBack)
	}
	s.process.WaitLimits.Timeout = max(s.process.WaitLimits.Timeout, minRestoreSeconds)
	s.state.Tried = maps.Clone(r.state.Tried)
	// Someone who has only scaled the type to 0 has left the failed version in it, for the next scale to start.
	if s.wasInterrupted() && t.CachedVersions()[s.process.AppType] == s.process.Version {
		return s.deploy().TakeBack(ctx)
	}
	return s.deploy().CleanUp(ctx)
}

func (s *rollout) wasInterrupted() bool {
	failure := s.task.Work().Error
	return failure != nil && failure.Reason == judge.Interrupted
}

// written returns what the job has written, by process type.
func (r *Release) written() map[string]*assess.Rollout {
	written := map[string]*assess.Rollout{}
	for _, s := range r.rollouts {
		if s.state.Rollout != nil {
			written[s.process.AppType] = s.state.Rollout
		}
	}
	return written
}

func (r *Release) describeWritten() string {
	types := slices.Sorted(maps.Keys(r.written()))
	if len(types) == 0 {
		return ""
	}
	return "written " + r.request.Version + " to " + strings.Join(types, ", ")
}

// rolloutState is the state of a deploy, but leaves the large fields of the Deployment that it replaces
// to the release's own state. Process types mostly share those, and a record cannot hold a copy for each.
type rolloutState struct {
	deploy.State
	release *Release
}

// MarshalJSON first gives the release's state the fields that this one refers to.
func (s *rolloutState) MarshalJSON() ([]byte, error) {
	if s.Previous == nil {
		return spec.Encode(s.State), nil
	}
	stored, large := s.State, workload.SharedFields{}
	stored.Previous = large.Take(*s.Previous)

	r := s.release
	r.sharing.Lock()
	defer r.sharing.Unlock()
	maps.Copy(large, r.state.Shared)
	if len(large) > len(r.state.Shared) {
		r.state.Shared = large
		r.task.SaveSoon()
	}
	return spec.Encode(stored), nil
}

// UnmarshalJSON needs the release's state to be loaded.
func (s *rolloutState) UnmarshalJSON(stored []byte) error {
	if err := json.Unmarshal(stored, &s.State); err != nil || s.Previous == nil {
		return err
	}
	return s.release.state.Shared.PutBack(s.Previous)
}
