package scheduler

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// rollOut deploys all process types at the same time. The first to fail ends the others' waits.
func (r *release) rollOut(ctx context.Context) error {
	// Once the check's end is stored, no later leader repeats it on what this job has written.
	if err := r.recorder.Save(ctx); err != nil {
		return err
	}
	heeding, stopHeeding := context.WithCancel(ctx)
	defer stopHeeding()
	stop := newStopSignal(heeding, r.job.Canceled())
	if r.firstFailedRollout() != "" {
		stop.close()
	}
	env := &sharedEnv{written: make(chan struct{})}

	var rolling atomic.Int32
	rolling.Store(int32(len(r.request.Processes)))
	over := newStopSignal(heeding, stop.closed)

	err := r.forEachType(func(request spec.Workload) error {
		step := r.job.Step(rolloutStep(request.AppType), stop.closed, Stages())
		err := r.runStep(ctx, step, func(ctx context.Context, t *parts) error {
			// Going back is urgent, and its probes have been tried before.
			request.NoWatch = windowOf(r.request).Length == 0 || r.goingBack != nil
			d := r.deployOf(t, request)
			if d.env = &env.secret; d.state.Rollout == nil && r.goingBack == nil {
				t.recorder.startApplying(timeBudgetOf(request).Total())
				if err := env.writeOnce(ctx, t.writer.App(request.WaitLimits), r.request); err != nil {
					return err
				}
			}
			return d.rollOut(ctx)
		})
		if rolling.Add(-1) == 0 {
			over.close()
		}
		if err == nil && !isClosed(over.closed) {
			err = r.guard(ctx, step, request, over.closed)
		}
		if err != nil {
			stop.close()
		}
		return err
	})
	if failed := r.firstFailedRollout(); failed != "" && ctx.Err() == nil {
		return r.outcomeOf(failed)
	}
	return err
}

// guard keeps an eye on a type that has rolled out, until over is closed. If the type fails by then, so does its step.
func (r *release) guard(ctx context.Context, step *jobs.Job, request spec.Workload, over <-chan struct{}) error {
	t, err := r.partsOf(step)
	if err != nil {
		return err
	}
	err = t.waiter.guard(ctx, watchedOf(request, t.recorder.state.Rollout), over)
	if errors.Is(err, retry.ErrStopped) {
		return nil
	}
	if failure := judge.FailureOf(err); failure != nil {
		step.FailStep(failure)
	}
	return err
}

// sharedEnv is a release's env Secret. Whichever type gets there first writes it, and a failure of that is each type's own.
type sharedEnv struct {
	claimed atomic.Bool
	// written is closed once secret and err are set.
	written chan struct{}
	secret  workload.EnvSecret
	err     error
}

func (e *sharedEnv) writeOnce(ctx context.Context, app workload.App, release spec.Release) error {
	if !e.claimed.Swap(true) {
		e.err = jobs.Guard(func() (err error) {
			e.secret, err = app.WriteEnv(ctx, release)
			return err
		})
		close(e.written)
	}
	<-e.written
	return e.err
}

// firstFailedRollout returns the name of that step, or "".
func (r *release) firstFailedRollout() string {
	var first *jobs.Step
	record := r.job.Record()
	for _, appType := range r.request.Types() {
		if step := record.Step(rolloutStep(appType)); step.Status == jobs.Failed && (first == nil || step.FinishedAt.Before(first.FinishedAt)) {
			first = step
		}
	}
	return cmp.Or(first, &jobs.Step{}).Name
}

// forEachType calls do for all process types at the same time, and returns the first one's error in their order.
func (r *release) forEachType(do func(spec.Workload) error) error {
	var all sync.WaitGroup
	errs := make([]error, len(r.request.Processes))
	for i, request := range r.request.Processes {
		all.Go(func() { errs[i] = jobs.Guard(func() error { return do(request) }) })
	}
	all.Wait()
	return cmp.Or(errs...)
}

// blameType gives a failure that came after the rollouts' steps had ended to the step of the type at fault.
func (r *release) blameType(err error) error {
	failure := judge.FailureOf(err)
	if failure == nil || failure.AppType == "" {
		return err
	}
	r.job.Step(rolloutStep(failure.AppType), nil, Stages()).FailStep(failure)
	return r.outcomeOf(rolloutStep(failure.AppType))
}
