package spec

import (
	"fmt"
	"slices"
	"strings"
)

// FieldError says what is wrong with one field. Field is a path such as
// healthcheck.readinessProbe.httpGet.host or command[1]. Neither Field nor
// Message holds a value from the request, so both are safe to log.
type FieldError struct{ Field, Message string }

// Invalid is the error for a request that is JSON but cannot be accepted. It
// has one entry for each wrong field, in an order that does not depend on the
// order of the body's keys. After 50 entries, a last one says that there are more.
type Invalid []FieldError

// Error lists every field with its message.
func (e Invalid) Error() string {
	parts := make([]string, len(e))
	for i, f := range e {
		parts[i] = f.Field + ": " + f.Message
	}
	return "invalid request: " + strings.Join(parts, "; ")
}

// Malformed is the error for a body that is not one JSON value. Message gives
// the line and column, and never quotes the body.
type Malformed struct{ Message string }

// Error returns the message.
func (e Malformed) Error() string { return e.Message }

const (
	maxFieldErrors = 50
	// bodyField names the request as a whole.
	bodyField = "body"
)

// report collects the errors of one request. The first error of a field wins,
// so a reader may go on with a zero value after a failure.
type report struct{ errors Invalid }

// truncated reports whether there were more errors than maxFieldErrors.
func (r *report) truncated() bool { return len(r.errors) > maxFieldErrors }

func (r *report) add(field, format string, args ...any) {
	switch {
	case r.truncated() || r.has(field):
	case len(r.errors) == maxFieldErrors:
		r.errors = append(r.errors, FieldError{bodyField, "has more wrong fields; correct these and send it again"})
	default:
		r.errors = append(r.errors, FieldError{field, fmt.Sprintf(format, args...)})
	}
}

func (r *report) has(field string) bool {
	return slices.ContainsFunc(r.errors, func(e FieldError) bool { return e.Field == field })
}

func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return r.errors
}
