package httpapi

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// keepAliveInterval is the longest that a followed log is silent. By default, nginx gives up after 60 s, and OpenShift's router after 30 s.
const keepAliveInterval = 15 * time.Second

// streamLog is stream for a log. One that is followed may be silent for longer than a proxy waits. A caller that accepts
// gzip is then sent empty blocks, which add nothing to the log. Any other gets idleLine, which may be empty.
func streamLog(ctx context.Context, w http.ResponseWriter, r *http.Request, follow bool, idleLine string, produce func(io.Writer) error) {
	if !follow {
		stream(ctx, w, r, plainText, produce)
		return
	}
	if !acceptsGzip(r) {
		stream(ctx, w, r, plainText, func(out io.Writer) error { return keepAlive(out, idleLine, produce) })
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	stream(ctx, w, r, plainText, func(out io.Writer) error {
		// At this level each write is sent whole, even an empty one, and an open stream keeps no tables in memory.
		packed, _ := gzip.NewWriterLevel(out, gzip.StatelessCompression)
		// Without its end, a broken log is seen to be so even through a proxy that hides the cut.
		if err := cmp.Or(keepAlive(packed, "", produce), revocation(ctx)); err != nil {
			return err
		}
		return packed.Close()
	})
}

func acceptsGzip(r *http.Request) bool {
	for each := range strings.SplitSeq(strings.Join(r.Header.Values("Accept-Encoding"), ","), ",") {
		if coding, params, _ := mime.ParseMediaType(each); coding == "gzip" {
			weight, given := params["q"]
			return !given || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}

// keepAlive runs produce, and writes idleLine whenever that has written nothing for keepAliveInterval.
// Within one of produce's lines, it makes an empty write instead.
func keepAlive(out io.Writer, idleLine string, produce func(io.Writer) error) error {
	w := &idleWriter{out: out, silence: time.NewTicker(keepAliveInterval)}
	defer w.silence.Stop()
	var filling sync.WaitGroup
	defer filling.Wait()
	done := make(chan struct{})
	defer close(done)
	filling.Go(func() {
		for {
			select {
			case <-w.silence.C:
				w.fill(idleLine)
			case <-done:
				return
			}
		}
	})
	return produce(w)
}

// idleWriter knows how long a stream has been silent.
type idleWriter struct {
	silence *time.Ticker

	mu      sync.Mutex
	out     io.Writer
	midLine bool
}

func (w *idleWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(p) > 0 {
		w.midLine = p[len(p)-1] != '\n'
	}
	w.silence.Reset(keepAliveInterval)
	return w.out.Write(p)
}

func (w *idleWriter) fill(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.midLine {
		line = ""
	}
	_, _ = w.out.Write([]byte(line)) // A failed write ends the request's context.
}
