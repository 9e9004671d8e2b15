package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

const (
	retryPause      = 500 * time.Millisecond
	maxRetryPause   = 10 * time.Second
	maxProblemBytes = 1 << 20
)

// Send makes one call of Server.API. It may be repeated.
type Send func(context.Context) (*http.Response, error)

// Answer is an answer as Go values, and as podsvc wrote it.
type Answer[T any] struct {
	Value T
	JSON  json.RawMessage
}

// Unreachable is the error for a podsvc that cannot be reached, or cannot serve.
type Unreachable struct {
	URL   string
	Cause error
	// NeverConnected means that no request can have arrived.
	NeverConnected bool
}

func (u *Unreachable) Error() string {
	return fmt.Sprintf("cannot reach podsvc at %s: %v", u.URL, u.Cause)
}

// Unwrap returns the last trouble.
func (u *Unreachable) Unwrap() error { return u.Cause }

// errNotPodsvc is the Cause for a server that answers, but not as podsvc does.
var errNotPodsvc = errors.New("something else answers there")

// Call makes a call whose answer is JSON. Its error is a *client.Problem for a refusal, an *Unreachable, or that of ctx.
func Call[T any](ctx context.Context, s *Server, send Send) (answer Answer[T], err error) {
	err = s.repeat(ctx, send, "application/json", func(body io.Reader) (err error) {
		if answer.JSON, err = io.ReadAll(body); err != nil {
			return err
		}
		if json.Unmarshal(answer.JSON, &answer.Value) != nil {
			return errNotPodsvc
		}
		return nil
	})
	return answer, err
}

// repeat sends a request and reads its answer, until both have worked or the trouble has lasted too long.
func (s *Server) repeat(ctx context.Context, send Send, contentType string, read func(io.Reader) error) error {
	var troubleBegan time.Time
	for connected := false; ; {
		pause, began, err := s.try(ctx, send, contentType, read)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		problem, refused := errors.AsType[*client.Problem](err)
		own := errors.As(err, new(writeError)) || errors.As(err, new(readError))
		if err == nil || own || refused && pause == 0 {
			return err
		}
		failed, isNetwork := errors.AsType[*net.OpError](err)
		connected = connected || !isNetwork || failed.Op != "dial"
		limit := s.config.RetryFor
		if !connected && !s.reached.Load() {
			limit = s.config.FirstRetryFor
		}
		// A stream that has run for a while shows that the trouble before it had ended.
		if pause > 0 && (troubleBegan.IsZero() || !began.IsZero() && time.Since(began) > maxRetryPause) {
			if troubleBegan = time.Now(); limit > 0 {
				s.config.OnTrouble(fmt.Sprintf("%s: %v; trying again for up to %s", s.url, err, limit))
			}
		}
		if pause == 0 || time.Since(troubleBegan) >= limit {
			if refused && problem.Status == http.StatusTooManyRequests {
				return err
			}
			return &Unreachable{URL: s.url, Cause: err, NeverConnected: !connected || isWrongServer(err)}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// try makes one attempt. pause is the time until the next, or 0 if none can do better. began is when a good answer began, if one did.
func (s *Server) try(ctx context.Context, send Send, contentType string, read func(io.Reader) error) (pause time.Duration, began time.Time, err error) {
	response, err := send(ctx)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err == nil {
		defer response.Body.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			pause, err = refusalOf(response)
			return pause, began, err
		}
		if !strings.HasPrefix(response.Header.Get("Content-Type"), contentType) {
			return 0, began, errNotPodsvc
		}
		s.reached.Store(true)
		began = time.Now()
		err = read(response.Body)
	}
	if isWrongServer(err) {
		return 0, began, err
	}
	return retryPause, began, err
}

func isWrongServer(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, errNotPodsvc) || errors.Is(err, http.ErrSchemeMismatch)
}

// refusalOf returns podsvc's *client.Problem, or what a proxy or another server has answered.
func refusalOf(response *http.Response) (pause time.Duration, err error) {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	pause = min(max(time.Duration(seconds)*time.Second, retryPause), maxRetryPause)
	problem := &client.Problem{}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes)) // The status says enough.
	isPodsvc := json.Unmarshal(body, problem) == nil && problem.Status == response.StatusCode

	switch code := response.StatusCode; {
	case isPodsvc && code == http.StatusBadGateway: // podsvc's own account lacks a right.
		return 0, problem
	case code == http.StatusRequestTimeout, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError && code != http.StatusNotImplemented:
		if isPodsvc {
			return pause, problem
		}
		return pause, fmt.Errorf("the answer is %d %s", code, http.StatusText(code))
	case isPodsvc:
		return 0, problem
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusRequestEntityTooLarge:
		return 0, &client.Problem{Status: code, Detail: "a proxy before podsvc answered " + http.StatusText(code)}
	case strings.Contains(string(body), "HTTPS server"):
		return 0, fmt.Errorf("%w, which wants https://", errNotPodsvc)
	default:
		return 0, fmt.Errorf("%w, with %d %s", errNotPodsvc, code, http.StatusText(code))
	}
}
