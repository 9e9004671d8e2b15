package release

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// plan adds phases to the list and to the job's record, and gives their steps what an earlier attempt has stored.
func (r *Release) plan(phases []phase) error {
	r.job.PlanSteps(shownSteps(slices.Concat(r.phases, phases)))
	for _, s := range stepsOf(phases) {
		s.task = r.task
		if s.name == "" {
			continue
		}
		s.shown = r.job.Step(cmp.Or(s.stopping, r.stopping), s.name, task.Stages())
		s.task = task.New(&s.shown.Task, r.task.Cluster, r.task.Outputs)
		if err := s.task.Load(s.state); err != nil {
			return err
		}
	}
	r.phases = append(r.phases, phases...)
	return nil
}

// Run runs the phases one after the other, until a step fails or is canceled.
func (r *Release) Run(ctx context.Context) error {
	for n := 0; n < len(r.phases); n++ { // A step that works out the release adds the phases after it.
		if err := r.runPhase(ctx, r.phases[n].steps); err != nil {
			return err
		}
	}
	return nil
}

// CleanUp finishes the steps of a release that has succeeded, and undoes those of any other, backwards.
func (r *Release) CleanUp(ctx context.Context) error {
	if len(r.phases) == 1 {
		return nil // No release was worked out, so nothing has changed.
	}
	phases, action := slices.All(r.phases), func(s *step) error { return s.call(ctx, s.finish) }
	if r.job.Work().Verdict.Status != jobs.Succeeded {
		if err := r.halt(ctx); err != nil {
			return err
		}
		phases, action = slices.Backward(r.phases), func(s *step) error { return s.call(ctx, s.undo) }
	}
	if err := r.task.StartCleanUp(ctx, r.timeout()); err != nil {
		return err
	}
	for _, p := range phases {
		if err := atOnce(p.steps, action); err != nil {
			return err
		}
	}
	return nil
}

// halt ends the steps that an earlier leader has left running, and has all take stock.
func (r *Release) halt(ctx context.Context) error {
	r.stop()
	for _, s := range stepsOf(r.phases) {
		if s.isRunning() {
			if err := r.runStep(ctx, s); ctx.Err() != nil {
				return err
			}
		}
		if s.takeStock != nil {
			s.takeStock(s.task)
		}
	}
	return nil
}

// runPhase runs steps at the same time. The first to fail stops the others, and is the one that fails the release.
func (r *Release) runPhase(ctx context.Context, steps []*step) error {
	if firstFailed(steps) != nil {
		r.stop()
	}
	over, endPhase := context.WithCancel(r.stopping)
	defer endPhase()
	var ended atomic.Int32
	err := atOnce(steps, func(s *step) error {
		var err error
		isDue := s.tryToBegin == nil || s.tryToBegin(ctx, s.task)
		if isDue {
			err = r.runStep(ctx, s)
		}
		if int(ended.Add(1)) == len(steps) {
			endPhase()
		}
		if isDue && err == nil && s.guard != nil && over.Err() == nil {
			err = r.failAfterAll(s, s.guard(ctx, s.task, over.Done()))
		}
		if err != nil {
			r.stop()
		}
		return err
	})
	if failed := firstFailed(steps); failed != nil && ctx.Err() == nil {
		return r.outcomeOf(failed)
	}
	return err
}

// runStep runs a step, unless it has ended, and returns its outcome.
func (r *Release) runStep(ctx context.Context, s *step) error {
	if s.shown == nil {
		return s.call(ctx, s.run)
	}
	if !s.shown.Ended() {
		s.shown.Begin()
		status, failure := s.task.Try(ctx, func(ctx context.Context) error { return s.call(ctx, s.run) })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if status == jobs.Succeeded && s.isSkipped != nil && s.isSkipped() {
			status = jobs.Skipped
		}
		s.shown.End(status, failure)
	}
	return r.outcomeOf(s)
}

// failAfterAll fails a step that had succeeded, if err is a failure.
func (r *Release) failAfterAll(s *step, err error) error {
	failure := judge.FailureOf(err)
	if failure == nil {
		return err
	}
	s.shown.End(jobs.Failed, failure)
	return r.outcomeOf(s)
}

// outcomeOf returns the error of a step that has ended. Unless that has succeeded, the job takes on its stage, once no other step runs.
func (r *Release) outcomeOf(s *step) error {
	work := s.task.Work()
	err := task.ErrorOf(work)
	if err != nil && !r.task.Decided() && !slices.ContainsFunc(stepsOf(r.phases), (*step).isRunning) {
		r.task.SetStage(work.Stage)
	}
	if failure, failed := errors.AsType[*judge.Failure](err); failed {
		failure.Step = s.name
	}
	return err
}

func (s *step) isRunning() bool { return s.shown != nil && s.shown.Step().Status == jobs.Running }

func (s *step) call(ctx context.Context, do func(context.Context, *task.Task) error) error {
	if do == nil {
		return nil
	}
	return do(ctx, s.task)
}

func stepsOf(phases []phase) (steps []*step) {
	for _, p := range phases {
		steps = append(steps, p.steps...)
	}
	return steps
}

// firstFailed returns the step that was the first to fail, or nil.
func firstFailed(steps []*step) (first *step) {
	for _, s := range steps {
		if s.shown != nil && s.shown.Step().Status == jobs.Failed && (first == nil || s.shown.Step().FinishedAt.Before(first.shown.Step().FinishedAt)) {
			first = s
		}
	}
	return first
}

// atOnce calls do for all steps at the same time, and returns the first one's error in their order.
func atOnce(steps []*step, do func(*step) error) error {
	var all sync.WaitGroup
	errs := make([]error, len(steps))
	for i, s := range steps {
		all.Go(func() { errs[i] = jobs.Guard(func() error { return do(s) }) })
	}
	all.Wait()
	return cmp.Or(errs...)
}
