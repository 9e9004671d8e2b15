package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// The names of a release's steps. Each process type has one more, which rolloutStep names.
const (
	stepCheck   = "check"
	stepCommand = runlog.CommandStep
	stepRollout = "rollout"
	stepWatch   = "watch"
)

// StepKinds returns the steps' names, without their process types.
func StepKinds() []string { return []string{stepCheck, stepCommand, stepRollout, stepWatch} }

func rolloutStep(appType string) string { return stepRollout + ":" + appType }

func newStep(kind, name string) jobs.Step { return jobs.NewStep(name, slices.Index(StepKinds(), kind)) }

// stepsOf returns the steps that a release has, in order.
func stepsOf(request spec.Release) []jobs.Step {
	steps := []jobs.Step{newStep(stepCheck, stepCheck)}
	if request.Command != nil {
		steps = append(steps, newStep(stepCommand, stepCommand))
	}
	for _, appType := range request.Types() {
		steps = append(steps, newStep(stepRollout, rolloutStep(appType)))
	}
	if windowOf(request).Length > 0 {
		steps = append(steps, newStep(stepWatch, stepWatch))
	}
	return steps
}

// partsOf is newParts for a step, which leaves the large fields of what it replaces to the release's checkpoint.
func (r *release) partsOf(step *jobs.Job) (*parts, error) {
	t, err := r.scheduler.newParts(step)
	if err != nil {
		return nil, err
	}
	t.recorder.encode = r.encodeStep
	if previous := t.recorder.state.Previous; previous != nil {
		r.sharing.Lock()
		defer r.sharing.Unlock()
		err = r.recorder.state.Shared.PutBack(previous)
	}
	return t, err
}

// encodeStep returns a step's checkpoint as it is stored, once the release's own has the fields that it refers to.
func (r *release) encodeStep(step *checkpoint) []byte {
	if step.Previous == nil {
		return step.encode()
	}
	stored, large := *step, workload.SharedFields{}
	stored.Previous = large.Take(*step.Previous)

	r.sharing.Lock()
	defer r.sharing.Unlock()
	own := &r.recorder.state
	if maps.Copy(large, own.Shared); len(large) > len(own.Shared) {
		own.Shared = large
		r.recorder.SaveSoon()
	}
	return stored.encode()
}

// runStep carries a step out, unless it has ended, and returns its outcome as an operation's run does.
func (r *release) runStep(ctx context.Context, step *jobs.Job, run func(context.Context, *parts) error) error {
	if step.BeginStep() {
		t, err := r.partsOf(step)
		if err != nil {
			return err
		}
		if step.Record().Verdict == nil {
			decide(ctx, step, func(ctx context.Context) error { return run(ctx, t) })
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		step.EndStep()
	}
	return r.outcomeOf(step.StepName())
}

// outcomeOf returns the error of a step that has ended. The job takes on the stage in which that one was decided.
func (r *release) outcomeOf(name string) error {
	step := r.job.Record().Step(name)
	if step.Status == jobs.Succeeded {
		return nil
	}
	if r.job.Record().Verdict == nil {
		r.job.SetStage(step.Stage)
	}
	if step.Status != jobs.Failed {
		return retry.ErrStopped
	}
	failure := *step.Error
	failure.Step = name
	return &failure
}

// stopSignal is a channel that any number of causes may close.
type stopSignal struct {
	closed chan struct{}
	close  func()
}

// newStopSignal returns a signal that is closed at the latest with cause, which is heeded until ctx ends.
func newStopSignal(ctx context.Context, cause <-chan struct{}) stopSignal {
	closed := make(chan struct{})
	s := stopSignal{closed, sync.OnceFunc(func() { close(closed) })}
	if isClosed(cause) {
		s.close()
	}
	go func() {
		select {
		case <-cause:
			s.close()
		case <-closed:
		case <-ctx.Done():
		}
	}()
	return s
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
