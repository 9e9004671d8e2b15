package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// lastWriteGrace is how long a reader has to take the rest of a stream that is being ended.
const lastWriteGrace = time.Second

// stream answers 200 and sends each write of produce at once. produce must
// return when ctx ends. If it fails, or the caller has lost its rights, the answer is marked as broken.
func stream(ctx context.Context, w http.ResponseWriter, r *http.Request, contentType string, produce func(io.Writer) error) {
	out := &streamWriter{w: w, control: http.NewResponseController(w)}
	defer out.close()
	// A reader that has stalled must not hold up a shutdown.
	defer context.AfterFunc(ctx, out.shortenDeadline)()

	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the lines back.
	w.WriteHeader(http.StatusOK)
	if _, err := out.Write(nil); err != nil {
		return
	}
	if err := produce(out); cmp.Or(revocation(ctx), err) != nil && out.err == nil && r.Context().Err() == nil {
		t := traceOf(r)
		t.cause, t.broken = fmt.Errorf("the stream broke off: %w", cmp.Or(revocation(ctx), err)), true
	}
}

type streamWriter struct {
	w       io.Writer
	control *http.ResponseController
	// err is set once the reader has left or stalled.
	err error

	mu sync.Mutex
	// deadlineIsFinal means that the write deadline may no longer be moved.
	deadlineIsFinal bool
}

func (s *streamWriter) Write(p []byte) (n int, err error) {
	s.setDeadline(time.Now().Add(stallTimeout), false)
	if n, s.err = s.w.Write(p); s.err == nil {
		s.err = s.control.Flush()
	}
	// Under HTTP/2, a deadline ends the stream even if nothing is being written.
	s.setDeadline(time.Time{}, false)
	return n, s.err
}

// shortenDeadline gives the reader lastWriteGrace to take what is left of the stream.
func (s *streamWriter) shortenDeadline() { s.setDeadline(time.Now().Add(lastWriteGrace), true) }

// close sets the last deadline, so that a late shortenDeadline does not touch the
// response once the handler has returned.
func (s *streamWriter) close() { s.setDeadline(time.Now().Add(stallTimeout), true) }

func (s *streamWriter) setDeadline(deadline time.Time, final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.deadlineIsFinal {
		_ = s.control.SetWriteDeadline(deadline)
		s.deadlineIsFinal = final
	}
}
