package workload

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/retry"
)

const (
	// attemptTimeout bounds one attempt, so that a dead connection is not waited on.
	attemptTimeout = time.Minute
	// strayErrorTime is how long conflicts, or errors with status 500, may come one after another by chance.
	strayErrorTime = 3 * time.Second
)

// attempt reads and writes the cluster, and must be safe to repeat after any of its
// calls. Its error is an API call's, or a *judge.Failure that it has found itself.
type attempt func(ctx context.Context) error

// retrier repeats the calls that concern one process type.
type retrier struct {
	writer  Writer
	appType string
	limits  judge.WaitLimits
}

// Read repeats a live read as a write would be, but whatever the job's deadline: it
// waits out an outage, and returns a *judge.Failure if it is refused.
func (w Writer) Read(ctx context.Context, limits judge.WaitLimits, read func(context.Context) error) error {
	return retrier{writer: w, limits: limits}.until(ctx, time.Time{}, read)
}

func (r retrier) do(ctx context.Context, try attempt) error {
	return r.until(ctx, r.writer.job.Deadline(), try)
}

// until repeats an attempt until it has worked, or until what keeps it from working has become
// fatal or has lasted to the deadline, which may be zero. An outage is waited out however long it lasts.
//
// A cancel is heeded only between attempts: a write that was cut off could still
// land after the cleaning up.
func (r retrier) until(ctx context.Context, deadline time.Time, try attempt) error {
	var backoff retry.Backoff
	failures := failures{retrier: r, began: time.Now(), deadline: deadline}
	for count := 1; ; count++ {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := try(attemptCtx)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, retry.ErrStopped) {
			return err
		}
		cause := r.writer.causeOf(err)
		switch problem := failures.weigh(cause, err); {
		case cause == nil:
			r.writer.job.Retrying(count, err)
		case problem.Fatal:
			return cause
		case problem.Cause != nil:
			r.writer.job.Blocked(cause, r.limits)
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.writer.job.Canceled():
			return retry.ErrStopped
		case <-time.After(backoff.Next()):
		}
	}
}

// failures follows the errors of one call's attempts.
type failures struct {
	retrier
	began, deadline time.Time
	memory          diagnose.Memory
	// since is when attempts began to fail for the present reason.
	reason string
	since  time.Time
}

// weigh takes in an attempt's error and its cause, which is nil for an outage. The problem has no Cause while it may be chance.
func (f *failures) weigh(cause *judge.Failure, err error) diagnose.Problem {
	now := time.Now()
	if cause == nil {
		f.reason, f.memory = "", diagnose.Memory{}
		return diagnose.Problem{}
	}
	if cause.Reason != f.reason {
		f.reason, f.since = cause.Reason, now
	}
	graces := diagnose.Graces{Grace: f.limits.Grace, From: f.writer.job.RecoveredSince(f.began)}
	if cause.NoRoom {
		siblings := f.writer.cluster.Cache.Siblings(appcache.ProcessType(f.writer.namespace, f.appType))
		graces.MakingRoom = assess.AnyLeaving(f.writer.cluster.Cache.Pods(f.writer.namespace, siblings), now)
	}
	problem := diagnose.Weigh(cause, now, graces, f.memory)
	f.memory = problem.Memory

	mayBeChance := apierrors.IsInternalError(err) || apierrors.IsConflict(err) || errors.Is(err, errRaced)
	if mayBeChance && cause.Fails != judge.AtOnce && now.Sub(f.since) < strayErrorTime {
		return diagnose.Problem{}
	}
	overdue := !f.deadline.IsZero() && !now.Before(f.deadline) && !now.Before(graces.From.Add(assess.RecoveryTime))
	problem.Fatal = problem.Fatal || overdue
	return problem
}
