package release

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const stepSchedules = "schedules"

// schedules is the step that writes the CronJobs. It is the last that can fail, so that no task runs the code of a release that then does.
type schedules struct {
	release *Release
	state   schedulesState
}

// schedulesState is the state of that step. Its JSON is part of the record format.
type schedulesState struct {
	task.Timing
	// Replaced and Ran are set, by process type, before the first write.
	Replaced map[string]workload.ReplacedSchedule `json:"replaced,omitempty"`
	Ran      map[string]history.Ran               `json:"ran,omitempty"`
}

func writeSchedules(r *Release, env envSource) phase {
	if len(r.request.Scheduled()) == 0 {
		return without(stepSchedules)
	}
	s := &schedules{release: r}
	r.schedules = s
	write := func(ctx context.Context, t *task.Task) error { return s.write(ctx, t, env) }
	// It has no pods, so the job goes on showing those of the rollouts.
	p := alone(step{name: stepSchedules, state: &s.state, aside: true, run: write, undo: s.restore})
	p.changes = s.changes
	return p
}

func (s *schedules) write(ctx context.Context, t *task.Task, env envSource) error {
	r := s.release
	t.StartApplying(r.timeout())
	if s.state.Replaced == nil {
		if err := s.prepare(ctx, t); err != nil {
			return err
		}
	}
	if err := t.Save(ctx); err != nil {
		return err
	}
	if _, err := env(ctx, t.Writer.App(r.limits)); err != nil {
		return err
	}
	for _, process := range r.request.Scheduled() {
		process.Image = s.state.Ran[process.AppType].Image
		if err := t.Writer.Schedule(process.AppType, process.WaitLimits).Apply(ctx, r.request.WithEnvs(process)); err != nil {
			return draft.AboutType(process.AppType, err)
		}
		t.Logf(jobs.Info, "%s runs %s at %q, in the time zone %s", process.AppType, r.request.Version, process.Schedule, process.TimeZone)
	}
	return nil
}

// prepare notes what each CronJob is to run, and what it replaces.
func (s *schedules) prepare(ctx context.Context, t *task.Task) error {
	r := s.release
	running, err := r.whatRan(ctx)
	if err != nil {
		return err
	}
	replaced, ran := map[string]workload.ReplacedSchedule{}, map[string]history.Ran{}
	for _, process := range r.request.Scheduled() {
		if replaced[process.AppType], err = t.Writer.Schedule(process.AppType, process.WaitLimits).Replaced(ctx); err != nil {
			return err
		}
		known := s.buildOf(process, running)
		ran[process.AppType] = history.Ran{Image: known.Pin(process.Image, process.PullPolicy), Build: known}
	}
	s.state.Replaced, s.state.Ran = replaced, ran
	return nil
}

// buildOf returns the build that a scheduled process's image has stood for, before this job or in one of its other pods.
func (s *schedules) buildOf(process spec.Workload, running map[string]history.Ran) build.Build {
	r := s.release
	builds := []build.Build{r.state.Builds[process.AppType]}
	for _, other := range r.request.Running() {
		if other.Image == process.Image {
			builds = append(builds, running[other.AppType].Build)
		}
	}
	builds = append(builds, r.state.Tried[build.Tag(process.Image)]...)
	if at := slices.IndexFunc(builds, build.Build.Known); at >= 0 {
		return builds[at]
	}
	return build.Build{}
}

// restore is made even with no rollback, since a release that has failed must leave no task that runs its code.
func (s *schedules) restore(ctx context.Context, _ *task.Task) error {
	r := s.release
	for _, appType := range slices.Sorted(maps.Keys(s.state.Replaced)) {
		restored, err := r.task.Writer.Schedule(appType, r.limits).Restore(ctx, s.state.Replaced[appType])
		switch failure := judge.FailureOf(err); {
		case failure != nil:
			r.task.Warn(judge.ScheduleNotRestored, "the schedule of "+appType+" may go on running "+r.request.Version+": "+failure.Message)
		case err != nil:
			return err
		case restored && s.state.Replaced[appType].Spec == nil:
			r.task.Logf(jobs.Info, "the new schedule of %s is removed", appType)
		case restored:
			r.task.Logf(jobs.Info, "the schedule of %s is as it was before", appType)
		}
	}
	return nil
}

func (s *schedules) changes() string {
	if s.state.Replaced == nil {
		return ""
	}
	return "begun to write the schedules of " + strings.Join(slices.Sorted(maps.Keys(s.state.Replaced)), ", ")
}
