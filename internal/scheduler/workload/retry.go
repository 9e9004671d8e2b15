package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const (
	// attemptTimeout bounds one attempt, so that a dead connection is not waited on.
	attemptTimeout = time.Minute
	// warmUp is how long an API server that has just come back may refuse what it
	// would allow, while its RBAC caches fill.
	warmUp = 10 * time.Second
)

// attempt reads and writes the cluster, and must be safe to repeat after any of its
// calls. Its error is an API call's, or a *diagnose.Cause that it has found itself.
type attempt func(ctx context.Context) error

// retrier repeats the writes of one process type.
type retrier struct {
	namespace Namespace
	appType   string
	patience  spec.Patience
}

// do repeats an attempt until it has worked, or until a refusal has become fatal.
// The API server's own troubles decide nothing.
//
// A cancel is heeded only between attempts: a write that was cut off could still
// land after the cleaning up.
func (r retrier) do(ctx context.Context, try attempt) error {
	var (
		backoff retry.Backoff
		memory  diagnose.Memory
		began   = time.Now()
		job     = r.namespace.job
	)
	for count := 1; ; count++ {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := try(attemptCtx)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}

		if cause := r.namespace.causeOf(err); cause != nil {
			problem := r.weigh(cause, began, memory)
			if problem.Fatal {
				return cause
			}
			memory = problem.Memory
			job.Blocked(cause, r.patience)
		} else {
			job.Retrying(count, err)
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-job.Canceled():
			return retry.ErrStopped
		case <-time.After(backoff.Next()):
		}
	}
}

func (r retrier) weigh(cause *diagnose.Cause, began time.Time, memory diagnose.Memory) diagnose.Problem {
	now, n := time.Now(), r.namespace
	policy := diagnose.Policy{Patience: r.patience, GracesFrom: n.job.RecoveredSince(began)}
	if cause.Fails.NeedsRoom() {
		siblings := labels.SelectorFromSet(watch.ProcessType(n.name, r.appType).Labels)
		policy.MakingRoom = assess.MakingRoom(n.cluster.Cache.Pods(n.name, siblings), now)
	}
	return diagnose.Weigh(cause, now, policy, memory)
}

// causeOf returns the cause behind an attempt's error, or nil if the attempt is just to be repeated.
func (n Namespace) causeOf(err error) *diagnose.Cause {
	if found, ok := errors.AsType[*diagnose.Cause](err); ok {
		return found
	}
	var status apierrors.APIStatus
	if !errors.As(err, &status) || apierrors.IsConflict(err) {
		return nil
	}
	message, details := status.Status().Message, status.Status().Details
	cause := diagnose.Refusal(message)
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces":
		return n.notFound()
	case apierrors.IsForbidden(err) && (time.Since(n.cluster.Link.Recovered()) < warmUp || strings.Contains(message, "not yet ready")):
		return nil
	case kube.IsTransient(err) && !strings.Contains(message, "failed calling webhook"):
		return nil
	case cause == nil:
		cause = &diagnose.Cause{Reason: diagnose.Rejected, Message: message, Hint: "The API server refuses the request for the reason given."}
	}
	if secret, ok := errors.AsType[*secretError](err); ok {
		cause.Message = secret.Error()
	}
	return cause
}

func (n Namespace) notFound() *diagnose.Cause {
	return &diagnose.Cause{
		Reason: diagnose.NamespaceNotFound, Message: fmt.Sprintf("namespace %s does not exist", n.name),
		Hint: "Create the app's namespace first; podsvc does not.",
	}
}

// errRaced asks for an attempt to be repeated, because an object came or went between two of its calls.
var errRaced = errors.New("the object changed between two calls")

// retryIfNotFound turns the NotFound of an object that was there a moment ago into errRaced.
func retryIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return errRaced
	}
	return err
}

// ignoreGone drops the error of a call whose object is gone. For a deletion by UID,
// a conflict means that too: another object has its name by now.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
