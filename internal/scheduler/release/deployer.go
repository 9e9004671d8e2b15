package release

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// minRestoreSeconds keeps a short deploy_timeout from failing a restore, which may have to start all the earlier pods again.
const minRestoreSeconds = 30

// deployer is what the two steps have in common that write a process type's Deployment: its canary, and then its rollout.
type deployer struct {
	step
	release *Release
	process spec.Workload
	state   deployerState
	// quietAt is when its new pods will have been quiet for long enough since one last exited; nil if none has.
	quietAt atomic.Pointer[time.Time]
}

func (s *deployer) deploy() *deploy.Deploy {
	d := deploy.New(s.task, s.release.request.WithEnvs(s.process), &s.state.State, s.release.state.Builds[s.process.AppType])
	if len(s.release.rollouts) > 1 {
		d.Others = otherTypes{s}
	}
	return d
}

func (s *deployer) prepareEnv(env envSource) deploy.Prepare {
	return func(ctx context.Context) (*workload.EnvSecret, error) {
		return env(ctx, s.task.Writer.App(s.process.WaitLimits))
	}
}

func (s *deployer) hasBegun() bool { return s.shown.Step().Status != jobs.Queued }

// noteTriedBuilds notes what the new pods have run, before a restore removes the first of them.
func (s *deployer) noteTriedBuilds() {
	if s.state.Rollout != nil {
		s.release.state.Tried.AddRollout(s.task.CachedObjects(s.process.AppType), s.state.Rollout)
	}
}

// restore undoes the process type as a failed deploy is undone.
func (s *deployer) restore(ctx context.Context) error {
	r := s.release
	if failure := r.task.Work().Error; failure != nil && failure.Reason == judge.NamespaceNotFound {
		return nil
	}
	if s.process.Rollback && s.hasBegun() || s.state.Canary > 0 {
		r.task.SetStage(task.StageRollingBack)
	}
	s.process.WaitLimits.Timeout = max(s.process.WaitLimits.Timeout, minRestoreSeconds)
	s.state.Tried = maps.Clone(r.state.Tried)
	// Someone who has only scaled the type to 0 has left the failed version in it, for the next scale to start.
	if s.wasInterrupted() && s.state.Canary == 0 && s.task.CachedVersions()[s.process.AppType] == s.process.Version {
		return s.deploy().TakeBack(ctx)
	}
	return s.deploy().CleanUp(ctx)
}

func (s *deployer) wasInterrupted() bool {
	failure := s.task.Work().Error
	return failure != nil && failure.Reason == judge.Interrupted
}

// deployers returns, for each process type, the step that answers for its Deployment now.
func (r *Release) deployers() (steps []*deployer) {
	for _, s := range r.rollouts {
		steps = append(steps, s.inCharge())
	}
	return steps
}

// written returns what the job has written, by process type.
func (r *Release) written() map[string]*assess.Rollout {
	written := map[string]*assess.Rollout{}
	for _, s := range r.deployers() {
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

// deployerState is the state of a deploy, but leaves the large fields of the Deployment that it replaces
// to the release's own state. Process types mostly share those, and a record cannot hold a copy for each.
type deployerState struct {
	storedState
	release *Release
}

// storedState is the JSON of that, and is part of the record format.
type storedState struct {
	deploy.State
	// NoCanary says why a canary's step is skipped.
	NoCanary workload.NoCanary `json:"no_canary,omitempty"`
}

// MarshalJSON first gives the release's state the fields that this one refers to.
func (s *deployerState) MarshalJSON() ([]byte, error) {
	if s.Previous == nil {
		return spec.Encode(s.storedState), nil
	}
	stored, large := s.storedState, workload.SharedFields{}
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
func (s *deployerState) UnmarshalJSON(stored []byte) error {
	if err := json.Unmarshal(stored, &s.storedState); err != nil || s.Previous == nil {
		return err
	}
	return s.release.state.Shared.PutBack(s.Previous)
}
