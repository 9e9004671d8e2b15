package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// steadyStream is how long a stream must run to show that the trouble before it had ended.
const steadyStream = 10 * time.Second

// Retrier repeats calls through a restart of podsvc or an outage, and takes up a stream where it broke off.
// The error of a call is a [*Problem] for a refusal, an [*Unreachable], or that of its context with the last trouble.
type Retrier struct {
	// API makes each attempt.
	API ClientInterface
	// URL names podsvc in errors.
	URL string
	// RetryFor is how long one call is repeated. With 0, each call is made once.
	RetryFor time.Duration
	// FirstRetryFor, if set, replaces RetryFor as long as no connection has been made, since the address may be wrong.
	FirstRetryFor time.Duration
	// OnTrouble, if set, is told when a call begins to be repeated, and for how long it will be.
	OnTrouble func(trouble error, retryFor time.Duration)

	hasAnswered atomic.Bool
}

// Call repeats send until it has an answer, and decodes that. send makes one attempt, with a generated
// method such as [Client.GetStatus]. If it starts a job, it must pass the same IdempotencyKey each time.
func Call[T any](ctx context.Context, r *Retrier, send func(context.Context) (*http.Response, error)) (answer T, err error) {
	err = r.repeat(ctx, send, "", func(body io.Reader) error {
		data, err := io.ReadAll(body)
		if err == nil && json.Unmarshal(data, &answer) != nil {
			return errNotPodsvc
		}
		return err
	})
	return answer, err
}

// permanent marks an error that no further attempt can mend, such as that of the caller's own writer.
type permanent struct{ error }

// sendFunc makes one attempt at a call.
type sendFunc func(context.Context) (*http.Response, error)

// repeat sends a request and reads its answer, until both have worked or the trouble has lasted too long.
func (r *Retrier) repeat(ctx context.Context, send sendFunc, contentType string, read func(io.Reader) error) error {
	var lastTrouble error
	var troubleBegan time.Time
	timedRead := func(body io.Reader) error {
		began := time.Now()
		err := read(body)
		if time.Since(began) > steadyStream {
			troubleBegan = time.Time{}
		}
		return err
	}
	for connected := false; ; {
		pause, err := r.attempt(ctx, send, contentType, timedRead)
		if marked, ok := errors.AsType[permanent](err); ok {
			return marked.error
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return contextError(ctx, lastTrouble)
		case isWrongServer(err):
			return &Unreachable{NeverConnected: true, url: r.URL, cause: err}
		case pause == 0:
			return err
		}

		lastTrouble = err
		connected = connected || !isDialError(err)
		limit := cmp.Or(r.FirstRetryFor, r.RetryFor)
		if connected || r.hasAnswered.Load() {
			limit = r.RetryFor
		}
		if troubleBegan.IsZero() {
			troubleBegan = time.Now()
			if r.OnTrouble != nil && pause <= limit {
				r.OnTrouble(err, limit)
			}
		}
		if pause > limit-time.Since(troubleBegan) {
			if pause > shortestPause && limit > 0 {
				err = fmt.Errorf("%w (Retry-After asks for a pause of %s, which would pass the limit of %s for trying again)", err, pause.Round(time.Second), limit)
			}
			return r.giveUp(err, connected)
		}
		if sleep(ctx, pause) != nil {
			return contextError(ctx, lastTrouble)
		}
	}
}

// attempt sends a request once, and reads its answer. pause is the time until the next attempt, or 0 after a refusal that stands.
func (r *Retrier) attempt(ctx context.Context, send sendFunc, contentType string, read func(io.Reader) error) (pause time.Duration, err error) {
	response, err := send(ctx)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return shortestPause, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), contentType) {
		return 0, errNotPodsvc
	}
	r.hasAnswered.Store(true)
	return shortestPause, read(response.Body)
}

// giveUp returns the error of a call whose time is up. A podsvc that stays full has been reached, so that is a refusal.
func (r *Retrier) giveUp(trouble error, connected bool) error {
	if isRefusal(trouble, http.StatusTooManyRequests) {
		return trouble
	}
	return &Unreachable{NeverConnected: !connected, url: r.URL, cause: trouble}
}

func contextError(ctx context.Context, lastTrouble error) error {
	if lastTrouble == nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w; last: %w", ctx.Err(), lastTrouble)
}

func isDialError(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
