package task

import (
	"context"
	"errors"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/retry"
)

// Operation is one kind of work. It is safe to repeat, so resuming it is just carrying it out again.
type Operation interface {
	// Run makes the change and waits for its outcome. It returns nil for success,
	// a *judge.Failure for a failure, and retry.ErrStopped after a cancel.
	Run(ctx context.Context) error
	// CleanUp does what the verdict calls for, such as a rollback. It cannot be canceled.
	CleanUp(ctx context.Context) error
	// Changes says what a canceled job had changed in the cluster by then, or "" for nothing.
	Changes() string
	// Summary says where the pods stand, for the last line of the log.
	Summary(jobs.Work) string
}

// CarryOut takes an operation to its verdict, unless it has one, and cleans up after it.
// If the operation has a method Close, that is called at the end, even if ctx has ended.
func (t *Task) CarryOut(ctx context.Context, op Operation) error {
	if closer, holdsSomething := op.(interface{ Close(context.Context) }); holdsSomething {
		defer closer.Close(ctx)
	}
	if !t.Decided() {
		status, failure := t.Try(ctx, op.Run)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		t.Decide(status, failure)
	}
	return op.CleanUp(ctx)
}

// Try calls run, unless the task is canceled, and returns the verdict. That is void if ctx has ended.
// A panic is a verdict too, so that it is cleaned up after like any failure.
func (t *Task) Try(ctx context.Context, run func(context.Context) error) (jobs.Status, *judge.Failure) {
	if t.Canceled().Err() != nil {
		return jobs.Canceled, nil
	}
	err := jobs.Guard(func() error { return run(ctx) })
	switch failure := judge.FailureOf(err); {
	case err == nil:
		return jobs.Succeeded, nil
	case failure != nil:
		return jobs.Failed, failure
	case errors.Is(err, retry.ErrStopped) || ctx.Err() != nil:
		return jobs.Canceled, nil
	default:
		return jobs.Failed, t.Job().Fault(err)
	}
}

// ErrorOf is the reverse of Try: it returns the error that stands for a verdict.
func ErrorOf(work jobs.Work) error {
	switch work.Verdict.Status {
	case jobs.Succeeded, jobs.Skipped:
		return nil
	case jobs.Failed:
		return new(*work.Error)
	default:
		return retry.ErrStopped
	}
}

// Change words a write for Operation.Changes: as made, as one whose answer the task never got, or as "".
func (t *Task) Change(made bool, what string) string {
	switch {
	case made:
		return "had " + what
	case t.MayHaveWritten:
		return "may have " + what
	default:
		return ""
	}
}

// ReadySummary is the summary of an operation that waits for pods to be ready.
func ReadySummary(work jobs.Work) string {
	return phrase.Ready(work.Progress.Ready, work.Progress.Desired)
}
