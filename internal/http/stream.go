package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// lastWriteGrace is how long a reader has to take the rest of a stream that has ended.
const lastWriteGrace = time.Second

// streamText answers 200 and passes on each piece of source as it comes, until
// source or ctx ends; reads of source must end with ctx. If source fails, the
// answer is marked as broken.
func streamText(ctx context.Context, w http.ResponseWriter, r *http.Request, source io.Reader) {
	control := http.NewResponseController(w)
	// A reader that has stalled must not hold up a shutdown.
	hurried := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(hurried)
		_ = control.SetWriteDeadline(time.Now().Add(lastWriteGrace))
	})
	defer func() {
		if !stop() {
			<-hurried // w must not be touched once the handler has returned.
		}
	}()

	w.Header().Set("Content-Type", plainText)
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the lines back.
	w.WriteHeader(http.StatusOK)
	piece := make([]byte, 32<<10)
	for control.Flush() == nil {
		n, err := source.Read(piece)
		if _, gone := w.Write(piece[:n]); gone != nil || errors.Is(err, io.EOF) || ctx.Err() != nil {
			return
		}
		if err != nil {
			_ = control.Flush()
			t := traceOf(r)
			t.cause, t.broken = fmt.Errorf("the stream broke off: %w", err), true
			return
		}
	}
}
