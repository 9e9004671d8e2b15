package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/status"
)

func TestKnownErrorsKeepTheirWords(t *testing.T) {
	for cause, status := range map[error]int{
		spec.Malformed{Message: "no"}: 400,
		jobs.ErrNotFound:              404,
		status.ErrNoPod:               404,
		jobs.ErrFinished:              409,
		status.ErrNoLog:               409,
		jobs.ErrFull:                  429,
		jobs.ErrUnreadable:            500,
		status.ErrRefused:             502,
		status.ErrUnavailable:         503,
		jobs.ErrUnavailable:           503,
	} {
		err := fmt.Errorf("%w: in detail", cause)
		got := problemFor(err)
		equal(t, err.Error(), []any{got.Status, got.Detail}, []any{status, err.Error()})
	}
}

func TestPassingFaultsSayWhenToRetry(t *testing.T) {
	f := newFixture(t)
	for err, status := range map[error]int{jobs.ErrFull: 429, jobs.ErrUnavailable: 503} {
		f.jobs.err = err
		f.post(shop+"/deploy", release).header("Retry-After", "5").header("Location", "").problem(status)
	}
}

func TestUnknownErrorGoesToTheLogOnly(t *testing.T) {
	f := newFixture(t)
	f.jobs.err = errors.New("inner workings")
	problem := f.get(jobPath).problem(http.StatusInternalServerError)
	if strings.Contains(problem.Detail, "inner") {
		t.Errorf("the caller got the cause: %s", problem.Detail)
	}
	line := f.lastLog()
	equal(t, "log", []any{line.Level, line.ContextMap()["error"], line.ContextMap()["request_id"]},
		[]any{zap.ErrorLevel, "inner workings", problem.RequestID})
}

func TestCallerWhoLeftIsNoServerError(t *testing.T) {
	f := newFixture(t)
	f.jobs.err = context.Canceled
	ctx, leave := context.WithCancel(t.Context())
	leave()
	f.handler.ServeHTTP(httptest.NewRecorder(), f.request(http.MethodGet, jobPath, "").WithContext(ctx))
	line := f.lastLog()
	equal(t, "log", []any{line.Level, line.ContextMap()["status"]}, []any{zap.InfoLevel, int64(499)})
}
