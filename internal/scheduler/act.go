package scheduler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

const (
	// stepTimeout bounds one attempt at a step, so that a dead connection is not waited on.
	stepTimeout = time.Minute
	// warmUp is how long an API server that has just come back may refuse what it
	// would allow, while its RBAC caches fill.
	warmUp = 10 * time.Second
)

// step reads and writes the cluster, and must be safe to repeat after any of its
// calls. It returns a cause that it has found itself, or an API call's error.
type step func(ctx context.Context) (*diagnose.Cause, error)

// act repeats a step until it has worked, or is refused for longer than the
// refusal's patience. The API server's own troubles decide nothing.
//
// A cancel is heeded only between attempts: a write that was cut off could still
// land after the cleaning up.
func (t *task) act(ctx context.Context, patience spec.Patience, siblings map[string]string, do step) (*jobs.Failure, error) {
	var (
		backoff retry.Backoff
		memory  diagnose.Memory
		began   = time.Now()
	)
	for attempt := 1; ; attempt++ {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		cause, err := do(stepCtx)
		cancel()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil && cause == nil {
			return nil, nil
		}

		if err != nil {
			cause = t.refusal(err)
		}
		if cause != nil {
			now := time.Now()
			policy := diagnose.Policy{Patience: patience, GracesFrom: t.undisturbedSince(began)}
			policy.MakingRoom = cause.Patience.NeedsRoom() && t.makingRoom(siblings, now)
			verdict := diagnose.Weigh(cause, now, policy, memory)
			if verdict.Fatal {
				return failureOf(cause), nil
			}
			memory = verdict.Memory
			t.report(t.job.Record().Progress, cause, patience)
		} else if attempt%10 == 0 {
			t.job.Logger.Warn("a step keeps failing; retrying", zap.Int("attempts", attempt), zap.Error(err))
			t.job.Logf(jobs.Warning, "the API server is not answering as it should; retrying")
		}

		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-t.canceled:
			return nil, errCanceled
		case <-time.After(backoff.Next()):
		}
	}
}

// refusal returns the cause behind an API error, or nil if the call is just to be repeated.
func (t *task) refusal(err error) *diagnose.Cause {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || apierrors.IsConflict(err) || errors.Is(err, errRaced) {
		return nil
	}
	said, details := status.Status().Message, status.Status().Details
	cause := diagnose.Refusal(said)
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces":
		return t.noNamespace()
	case apierrors.IsForbidden(err) && (time.Since(t.link.Recovered()) < warmUp || strings.Contains(said, "not yet ready")):
		return nil
	case kube.Passing(err) && !strings.Contains(said, "failed calling webhook"):
		return nil
	case cause == nil:
		cause = &diagnose.Cause{Reason: diagnose.Rejected, Message: said, Hint: "The API server refuses the request for the reason given."}
	}
	if secret := (*secretError)(nil); errors.As(err, &secret) {
		cause.Message = secret.Error()
	}
	return cause
}

func (t *task) noNamespace() *diagnose.Cause {
	return &diagnose.Cause{
		Reason: diagnose.NamespaceNotFound, Message: fmt.Sprintf("namespace %s does not exist", t.namespace),
		Hint: "Create the app's namespace first; podsvc does not.",
	}
}

// errRaced asks for a step to be repeated, because an object came or went between two of its calls.
var errRaced = errors.New("the object changed between two calls")

// raced turns the NotFound of an object that was there a moment ago into errRaced.
func raced(err error) error {
	if apierrors.IsNotFound(err) {
		return errRaced
	}
	return err
}

// gone drops the error of a deletion whose object, by UID, is gone already.
func gone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func failureOf(cause *diagnose.Cause) *jobs.Failure {
	return &jobs.Failure{
		Reason: cause.Reason, Message: jobs.Clip(cause.Message, maxMessageBytes), Hint: cause.Hint,
		Container: cause.Container, ExitCode: cause.ExitCode,
	}
}
