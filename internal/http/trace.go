package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/google/uuid"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/podsvc/podsvc/internal/http/auth"
)

const (
	requestIDHeader = "X-Request-Id"
	maxRequestID    = 64
	// maxQuoted bounds a piece of the caller's text in the log, or in an answer.
	maxQuoted = 512
)

// trace gathers what the log and the metrics say of one request.
type trace struct {
	id string
	// route is the pattern that matched.
	route string
	// caller is set once the route's rule has authenticated it.
	caller auth.Caller
	// required are the rights that the request has been found to need, and its caller to have.
	required []grant
	attempt  attempt
	// job is the id of the job that the request started or read.
	job string
	// cause is what went wrong on podsvc's side. The answer may leave it out.
	cause error
	// stack is set if the handler panicked.
	stack string
	// broken marks an answer that has begun and cannot be completed.
	broken bool
}

type traceKey struct{}

// traceOf returns the trace of a request that came through traced.
func traceOf(r *http.Request) *trace {
	t, _ := r.Context().Value(traceKey{}).(*trace)
	return t
}

// traced gives each request an id, survives its panic, and logs and counts it.
// It cuts the connection of a broken answer, so that the client sees that it is incomplete.
func (s *server) traced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		t := &trace{id: requestID(r), route: "unmatched"}
		r = r.WithContext(context.WithValue(r.Context(), traceKey{}, t))
		w.Header().Set(requestIDHeader, t.id)
		// Pod logs and messages hold users' text, which a browser must not render as HTML.
		w.Header().Set("X-Content-Type-Options", "nosniff")
		answer := middleware.NewWrapResponseWriter(w, r.ProtoMajor)

		serveRecovering(next, answer, r)

		took := time.Since(began)
		s.Metrics.HTTPRequest(t.route, r.Method, answer.Status(), took)
		s.audit(r, answer.Status())
		s.logRequest(r, answer.Status(), took)
		if t.broken {
			panic(http.ErrAbortHandler)
		}
	})
}

func serveRecovering(next http.Handler, w middleware.WrapResponseWriter, r *http.Request) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		t := traceOf(r)
		t.cause, t.stack = fmt.Errorf("panic: %v", value), string(debug.Stack())
		t.broken = w.Status() != 0
		if !t.broken {
			writeProblem(w, r, t.cause)
		}
	}()
	next.ServeHTTP(w, r)
}

// logRequest writes the request's one line. It leaves out the query, the headers
// and the body, any of which may hold a secret.
func (s *server) logRequest(r *http.Request, status int, took time.Duration) {
	t := traceOf(r)
	fields := []zap.Field{
		zap.String("request_id", t.id),
		zap.String("method", clip(r.Method)),
		zap.String("path", clip(r.URL.EscapedPath())),
		zap.Int("status", status),
		zap.Duration("took", took),
		zap.Error(t.cause),
	}
	if t.caller.Name != "" {
		fields = append(fields, zap.String("caller", clip(t.caller.Name)))
	}
	if t.job != "" {
		fields = append(fields, zap.String("job_id", t.job))
	}
	if t.stack != "" {
		fields = append(fields, zap.String("stack", t.stack))
	}
	s.Log.Log(t.level(status), "request", fields...)
}

func (t *trace) level(status int) zapcore.Level {
	switch {
	case status == http.StatusInternalServerError || t.stack != "":
		return zap.ErrorLevel
	case t.cause != nil:
		return zap.WarnLevel
	case t.route == "/healthz" || t.route == "/readyz" || t.route == "/metrics":
		return zap.DebugLevel // These come every few seconds, for ever.
	default:
		return zap.InfoLevel
	}
}

// requestID returns the caller's own id if it is short and plain, else a new one.
func requestID(r *http.Request) string {
	id := r.Header.Get(requestIDHeader)
	if id == "" || len(id) > maxRequestID || strings.ContainsFunc(id, notPlain) {
		return uuid.NewString()
	}
	return id
}

func notPlain(c rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", c)
}

func clip(text string) string { return text[:min(len(text), maxQuoted)] }
