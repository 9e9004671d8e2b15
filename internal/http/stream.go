package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// lastWriteGrace is how long a reader has to take the rest of a stream that is being ended.
const lastWriteGrace = time.Second

// stream answers 200 and sends each write of produce at once. produce must
// return when ctx ends. If it fails, or the caller has lost its rights, the answer is marked as broken.
func stream(ctx context.Context, w http.ResponseWriter, r *http.Request, contentType string, produce func(io.Writer) error) {
	control := http.NewResponseController(w)
	out := &streamWriter{w: w, flush: control.Flush, deadline: deadline{set: control.SetWriteDeadline}}
	defer func() { out.deadline.finalize(time.Now().Add(stallTimeout)) }()
	// A reader that has stalled must not hold up a shutdown.
	defer context.AfterFunc(ctx, func() { out.deadline.finalize(time.Now().Add(lastWriteGrace)) })()

	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the lines back.
	w.WriteHeader(http.StatusOK)
	if _, err := out.Write(nil); err != nil {
		return
	}
	err := produce(out)
	if err := cmp.Or(revocation(ctx), err); err != nil && out.err == nil && r.Context().Err() == nil {
		t := traceOf(r)
		t.cause, t.broken = fmt.Errorf("the stream broke off: %w", err), true
	}
}

type streamWriter struct {
	w        io.Writer
	flush    func() error
	deadline deadline
	// err is set once the reader has left or stalled.
	err error
}

func (s *streamWriter) Write(p []byte) (n int, err error) {
	s.deadline.move(time.Now().Add(stallTimeout))
	n, s.err = s.w.Write(p)
	if s.err == nil {
		s.err = s.flush()
	}
	// Under HTTP/2, a deadline ends the stream even if nothing is being written.
	s.deadline.move(time.Time{})
	return n, s.err
}

// takeSlot takes, if it is needed, one of the slots that limit how many streams and held answers
// are open at once. It never waits. After a nil error the caller must call free.
func (s *server) takeSlot(namespace string, needed bool) (free func(), err error) {
	if !needed {
		return func() {}, nil
	}
	if !s.slots.TryAcquire(namespace, 1) {
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf(
			"%d streams and held answers are open, which is all that --max-streams allows, and nothing was done; "+
				"try again shortly, or poll instead of waiting", s.MaxStreams)}
	}
	return func() { s.slots.Release(namespace, 1) }, nil
}
