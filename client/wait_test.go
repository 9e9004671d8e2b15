package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// answer with no status is a broken connection.
type answer struct {
	status int
	body   string
}

// script gives each of its answers in turn, and then keeps to the last.
type script []answer

func (s *script) Do(*http.Request) (*http.Response, error) {
	next := (*s)[0]
	if len(*s) > 1 {
		*s = (*s)[1:]
	}
	if next.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: next.status, Header: http.Header{"Retry-After": {"5"}}, Body: io.NopCloser(strings.NewReader(next.body))}, nil
}

func waitOn(t *testing.T, answers ...answer) (*Job, error) {
	c, err := NewClientWithResponses("http://127.0.0.1", WithHTTPClient(new(script(answers))))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return c.WaitForJob(ctx, "a")
}

func TestWaitingRidesOutPassingTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		job, err := waitOn(t,
			answer{200, `{"status": "running"}`}, answer{},
			answer{502, "<html>"}, answer{429, "{}"}, answer{200, `{"status": "failed", "error": {"reason": "CrashLoop"}}`})
		if err != nil || job.Error.Reason != "CrashLoop" || time.Since(began) != 11*time.Second+shortestPause {
			t.Errorf("got %+v and %v, after pauses of %s", job, err, time.Since(began))
		}
	})
}

func TestWaitingEndsWithTheReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := waitOn(t, answer{404, `{"status": 404, "detail": "no such job"}`})
		if problem, ok := errors.AsType[*Problem](err); !ok || problem.Status != 404 || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a refusal: %v", err)
		}
		if _, err = waitOn(t, answer{503, `{"status": 503, "detail": "is starting"}`}); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "is starting") {
			t.Errorf("an outage that outlasts the context: %v", err)
		}
		if _, err = waitOn(t, answer{200, "{}"}); err == nil || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("another server's answer: %v", err)
		}
	})
}
