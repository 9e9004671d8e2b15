package httpapi

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
)

func TestPodLogIsTextWhateverItHolds(t *testing.T) {
	f := newFixture(t)
	got := f.get(podPath+"/logs").status(http.StatusOK).header("Content-Type", "text/plain; charset=utf-8")
	equal(t, "log", got.Body.String(), "<html>héllo\n")
	equal(t, "options", f.cluster.logOptions, corev1.PodLogOptions{})
}

func TestPodLogOptions(t *testing.T) {
	f := newFixture(t)
	f.get(podPath + "/logs?container=side&follow=true&previous=1&timestamps=True&tail=0&since=2026-03-02T12:00:00Z").status(http.StatusOK)
	equal(t, "options", f.cluster.logOptions, corev1.PodLogOptions{
		Container: "side", Follow: true, Previous: true, Timestamps: true, TailLines: new(int64(0)), SinceTime: &metav1.Time{Time: noon()},
	})
}

func TestParseSince(t *testing.T) {
	for text, ago := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "1.5": 1500 * time.Millisecond, "1h30m": 90 * time.Minute,
		"2026-03-02T11:00:00Z": time.Hour, "2026-03-02T12:00:00+02:00": 2 * time.Hour, "2026-03-02T12:00:00 02:00": 2 * time.Hour,
	} {
		if got, ok := parseSince(text, noon()); !ok || noon().Sub(got) != ago {
			t.Errorf("%q: got %s, %t", text, got, ok)
		}
	}
	for _, text := range []string{"-5", "-5m", ".", "2026-03-02", "99999999999999999999", "soon"} {
		if got, ok := parseSince(text, noon()); ok {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

// followed is a log that a caller follows over a real connection.
type followed struct {
	*fixture
	server *httptest.Server
	// pod is what the pod prints to, and closed says that the API let go of its log.
	pod    *io.PipeWriter
	closed chan struct{}
	body   io.ReadCloser
}

type closeSignal struct {
	io.Reader
	closed chan struct{}
}

func (c closeSignal) Close() error {
	close(c.closed)
	return nil
}

// follow returns once the headers have come, before the pod has printed anything.
func follow(t *testing.T) followed {
	t.Helper()
	log, pod := io.Pipe()
	s := followed{fixture: newFixture(t), pod: pod, closed: make(chan struct{})}
	s.cluster.log = func(ctx context.Context) io.ReadCloser {
		context.AfterFunc(ctx, func() { log.CloseWithError(ctx.Err()) })
		return closeSignal{log, s.closed}
	}
	server, c := s.serve()
	response, err := c.GetPodLog(t.Context(), "shop", podName, &client.GetPodLogParams{Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	s.server, s.body = server, response.Body
	return s
}

func TestFollowedLogArrivesLineByLine(t *testing.T) {
	s := follow(t)
	lines := bufio.NewReader(s.body)
	for _, want := range []string{"one\n", "two\n"} {
		if _, err := io.WriteString(s.pod, want); err != nil {
			t.Fatal(err)
		}
		got, err := lines.ReadString('\n')
		equal(t, "line", []any{got, err}, []any{want, nil})
	}
	s.pod.CloseWithError(nil)
	_, err := lines.ReadByte()
	equal(t, "end", err, io.EOF)
}

func TestFollowedLogEndsCleanlyWhenDraining(t *testing.T) {
	s := follow(t)
	s.drain()
	_, err := io.ReadAll(s.body)
	equal(t, "error", err, nil)
}

func TestBrokenLogBreaksTheConnection(t *testing.T) {
	s := follow(t)
	s.pod.CloseWithError(errors.New("the node is gone"))
	_, err := io.ReadAll(s.body)
	equal(t, "error", err, io.ErrUnexpectedEOF)
	equal(t, "logged error", s.lastLog().ContextMap()["error"], "the stream broke off: the node is gone")
}

func TestReaderWhoLeavesFreesTheLog(t *testing.T) {
	s := follow(t)
	_ = s.body.Close()
	<-s.closed
	s.server.Close() // It waits for the handler.
	equal(t, "logged error", s.lastLog().ContextMap()["error"], nil)
}

// stalledWriter blocks every write until a near deadline is set, like a full socket.
type stalledWriter struct {
	*httptest.ResponseRecorder
	blocked, deadline chan struct{}
}

func (w stalledWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	close(w.blocked)
	<-w.deadline
	return 0, errors.New("timed out")
}

func (w stalledWriter) SetWriteDeadline(deadline time.Time) error {
	if !deadline.IsZero() && time.Until(deadline) <= lastWriteGrace {
		close(w.deadline)
	}
	return nil
}

func TestStalledReaderDoesNotHoldUpDraining(t *testing.T) {
	f := newFixture(t)
	f.cluster.log = func(context.Context) io.ReadCloser { return io.NopCloser(rand.Reader) }
	w := stalledWriter{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
	go func() {
		<-w.blocked
		f.drain()
	}()
	f.handler.ServeHTTP(w, f.request(http.MethodGet, podPath+"/logs?follow=true", ""))
	equal(t, "logged status", f.lastLog().ContextMap()["status"], any(int64(http.StatusOK)))
}
