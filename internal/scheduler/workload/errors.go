package workload

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/kube"
)

// warmUp is how long an API server that has just come back may refuse what it
// would allow, while its RBAC caches fill.
const warmUp = 10 * time.Second

// failureOf returns the failure behind an attempt's error, or nil for an outage.
func (w Writer) failureOf(err error) *judge.Failure {
	if found, ok := errors.AsType[*judge.Failure](err); ok {
		return found
	}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return nil
	}
	status, link := answer.Status(), w.cluster.Link
	failure := diagnose.Refusal(status.Message)
	switch {
	case diagnose.IsDenial(status.Message):
	case apierrors.IsNotFound(err) && status.Details != nil && status.Details.Kind == "namespaces" && !errors.Is(err, errRaced):
		return w.namespaceNotFound()
	case apierrors.IsConflict(err), errors.Is(err, errRaced):
		failure = &judge.Failure{
			Reason: judge.TimedOut, Fails: judge.AtDeadline, Message: "the write keeps colliding with another: " + status.Message,
			Hint: "Something else in the cluster keeps changing the same object. Try again once it has stopped.",
		}
	case apierrors.IsForbidden(err) && (time.Since(link.Recovered()) < warmUp || failure == nil && diagnose.IsOutage(status.Message)):
		return nil
	case status.Code == http.StatusInternalServerError:
		if apierrors.IsServerTimeout(err) || diagnose.IsOutage(status.Message) || !link.Answering() {
			return nil
		}
		if failure == nil || failure.Fails == judge.AtOnce {
			failure = diagnose.ServerError(status.Message)
		}
	case kube.IsTransient(err):
		return nil
	case failure == nil:
		failure = &judge.Failure{Reason: judge.Rejected, Message: status.Message, Hint: "The cluster refuses the request, for the reason given."}
	}
	if secret, ok := errors.AsType[*secretError](err); ok {
		failure.Message, failure.NoRoom = secret.Error(), false
		if failure.Reason == judge.QuotaExceeded {
			failure.Hint = "Raise the namespace's ResourceQuota, or delete the Secrets of releases that are no longer needed."
		}
	}
	return failure
}

func (w Writer) namespaceNotFound() *judge.Failure {
	return &judge.Failure{
		Reason: judge.NamespaceNotFound, Message: fmt.Sprintf("namespace %s does not exist", w.namespace),
		Hint: "Create the app's namespace first; podsvc does not.",
	}
}

// errRaced marks an error after which an attempt is to be repeated, because an object came or went between two of its calls.
var errRaced = errors.New("the object changed between two calls")

func raced(err error) error { return fmt.Errorf("%w: %w", errRaced, err) }

// retryIfNotFound marks the NotFound of an object that was there a moment ago with errRaced.
func retryIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return raced(err)
	}
	return err
}

// ignoreGone drops the error of a call whose object is gone. For a deletion by UID,
// a conflict means that too: another object has its name by now.
func ignoreGone(err error) error {
	if (apierrors.IsNotFound(err) || apierrors.IsConflict(err)) && !diagnose.IsDenial(err.Error()) {
		return nil
	}
	return err
}

// mayExist reports whether an object may be there although its creation has failed. A quota is
// checked before the name is, and the job's own object may be what fills it. After a 500, anything is possible.
func mayExist(err error) bool {
	return apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) || apierrors.IsInternalError(err)
}

// afterCreate returns the error to go by when a create has failed with createErr, and the read after it with readErr.
func afterCreate(createErr, readErr error) error {
	switch {
	case kube.IsTransient(readErr):
		return readErr
	case !apierrors.IsAlreadyExists(createErr) || diagnose.IsDenial(createErr.Error()):
		return createErr
	default:
		return retryIfNotFound(readErr)
	}
}
