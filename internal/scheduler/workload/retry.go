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

// retried is do for an attempt that has a result. It returns that of the last one.
func retried[T any](ctx context.Context, r retrier, try func(context.Context) (T, error)) (result T, err error) {
	err = r.do(ctx, func(ctx context.Context) (err error) {
		result, err = try(ctx)
		return err
	})
	return result, err
}

// until repeats an attempt until it has worked, or until what keeps it from working has become
// fatal or has lasted to the deadline, which may be zero. An outage is waited out however long it lasts.
//
// A cancel is heeded only between attempts: a write that was cut off could still
// land after the cleaning up.
func (r retrier) until(ctx context.Context, deadline time.Time, try attempt) error {
	var backoff retry.Backoff
	attempts := attemptLog{retrier: r, began: time.Now(), deadline: deadline}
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
		failure := r.writer.failureOf(err)
		switch problem := attempts.weigh(failure, err); {
		case failure == nil:
			r.writer.job.Retrying(count, err)
		case problem.Fatal:
			return failure
		case problem.Cause != nil:
			r.writer.job.Blocked(failure, r.limits)
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.writer.job.Stop():
			return retry.ErrStopped
		case <-time.After(backoff.Next()):
		}
	}
}

// attemptLog remembers how one call's attempts have failed.
type attemptLog struct {
	retrier
	began, deadline time.Time
	memory          diagnose.Memory
	// since is when attempts began to fail for the present reason.
	reason string
	since  time.Time
}

// weigh takes in an attempt's error and its failure, which is nil for an outage. The problem has no Cause while it may be chance.
func (l *attemptLog) weigh(failure *judge.Failure, err error) diagnose.Problem {
	now := time.Now()
	if failure == nil {
		l.reason, l.memory = "", diagnose.Memory{}
		return diagnose.Problem{}
	}
	if failure.Reason != l.reason {
		l.reason, l.since = failure.Reason, now
	}
	graces := diagnose.Graces{Grace: l.limits.Grace, From: l.writer.job.RecoveredSince(l.began)}
	if failure.NoRoom {
		siblings := l.writer.cluster.Cache.Siblings(appcache.ProcessType(l.writer.namespace, l.appType))
		graces.MakingRoom = assess.AnyLeaving(l.writer.cluster.Cache.Pods(l.writer.namespace, siblings), now)
	}
	problem := diagnose.Weigh(failure, now, graces, l.memory)
	l.memory = problem.Memory

	mayBeChance := apierrors.IsInternalError(err) || apierrors.IsConflict(err) || errors.Is(err, errRaced)
	if mayBeChance && failure.Fails != judge.AtOnce && now.Sub(l.since) < strayErrorTime {
		return diagnose.Problem{}
	}
	overdue := !l.deadline.IsZero() && !now.Before(l.deadline) && !now.Before(graces.From.Add(assess.RecoveryTime))
	problem.Fatal = problem.Fatal || overdue
	return problem
}
