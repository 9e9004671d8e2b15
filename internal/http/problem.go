package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/logs/applog"
	"github.com/podsvc/podsvc/internal/scheduler/console"
	"github.com/podsvc/podsvc/internal/scheduler/runinput"
	"github.com/podsvc/podsvc/internal/status"
)

// statusCallerLeft is nginx's code for a request whose caller hung up. It keeps
// those out of the server's errors in the log and the metrics.
const statusCallerLeft = 499

// refusal is an error that this package raises itself, with its status code.
type refusal struct {
	status int
	detail string
}

func (e refusal) Error() string { return e.detail }

// writeProblem answers with the RFC 9457 problem that err stands for.
func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	t, problem := traceOf(r), problemFor(err)
	// A body that is too slow ends the context too, though its sender is still there.
	if errors.Is(r.Context().Err(), context.Canceled) && problem.Status != http.StatusRequestTimeout {
		limitWrite(w)
		w.WriteHeader(statusCallerLeft)
		return
	}
	problem.Type, problem.Title, problem.RequestID = "about:blank", http.StatusText(problem.Status), t.id
	if _, own := errors.AsType[refusal](err); !own && problem.Status >= http.StatusInternalServerError {
		t.cause = err
	}
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="podsvc"`)
		fallthrough
	case http.StatusForbidden:
		t.attempt.denial = problem.Detail
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	body, _ := encode(problem) // Strings and numbers always encode.
	write(w, problem.Status, "application/problem+json", body)
}

// problemFor gives err's status and detail. The text of an error that it does
// not know was not written for callers, and is left to the log.
func problemFor(err error) wire.Problem {
	if errors.Is(err, jobs.ErrKeyReused) {
		return invalidProblem(spec.Invalid{{Field: keyHeader, Message: err.Error() + "; send a new key with a new request"}})
	}
	if invalid, ok := errors.AsType[spec.Invalid](err); ok {
		return invalidProblem(invalid)
	}
	if errors.Is(err, auth.ErrUnavailable) {
		// This caller may be anyone, and is not told about podsvc's files or its cluster.
		return wire.Problem{Status: http.StatusServiceUnavailable, Detail: auth.ErrUnavailable.Error() + "; try again shortly"}
	}
	if code, known := statusOf(err); known {
		return wire.Problem{Status: code, Detail: err.Error()}
	}
	return wire.Problem{
		Status: http.StatusInternalServerError,
		Detail: "podsvc could not answer; its log has the cause, under this request_id",
	}
}

func statusOf(err error) (code int, known bool) {
	if own, ok := errors.AsType[refusal](err); ok {
		return own.status, true
	}
	switch {
	case errors.As(err, new(spec.Malformed)), errors.Is(err, runinput.ErrCutShort):
		return http.StatusBadRequest, true
	case errors.Is(err, auth.ErrUnauthenticated):
		return http.StatusUnauthorized, true
	case errors.Is(err, auth.ErrForbidden):
		return http.StatusForbidden, true
	case errors.Is(err, jobs.ErrNotFound), errors.Is(err, status.ErrNoPod), errors.Is(err, status.ErrNoApp), errors.Is(err, status.ErrNoRelease),
		errors.Is(err, console.ErrNoConsole):
		return http.StatusNotFound, true
	case errors.Is(err, jobs.ErrFinished), errors.Is(err, status.ErrNoLog), errors.Is(err, history.ErrUnreadable), errors.Is(err, config.ErrUnreadable),
		errors.Is(err, status.ErrValuesLost), errors.Is(err, runinput.ErrNotWanted), errors.Is(err, console.ErrEnded):
		return http.StatusConflict, true
	case errors.Is(err, jobs.ErrFull), errors.Is(err, applog.ErrTooManyStreams):
		return http.StatusTooManyRequests, true
	case errors.Is(err, jobs.ErrUnreadable):
		return http.StatusInternalServerError, true
	case errors.Is(err, status.ErrRefused), errors.Is(err, runinput.ErrNotDelivered):
		return http.StatusBadGateway, true
	case errors.Is(err, jobs.ErrUnavailable), errors.Is(err, status.ErrUnavailable), errors.Is(err, jobs.ErrOldLeader):
		return http.StatusServiceUnavailable, true
	default:
		return 0, false
	}
}

func invalidProblem(invalid spec.Invalid) wire.Problem {
	fields := convertAll(invalid, func(e spec.FieldError) wire.FieldError { return wire.FieldError(e) })
	detail := fmt.Sprintf("%d things are wrong with the request; see errors", len(fields))
	if len(fields) == 1 {
		detail = fields[0].Field + ": " + fields[0].Message
	}
	return wire.Problem{Status: http.StatusUnprocessableEntity, Detail: detail, Errors: &fields}
}
