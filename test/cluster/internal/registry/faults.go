package registry

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// Slow sends each of next's responses at bytesPerSecond.
func Slow(next http.Handler, bytesPerSecond int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(&slowWriter{w, r.Context(), bytesPerSecond}, r)
	})
}

type slowWriter struct {
	http.ResponseWriter
	ctx  context.Context
	rate int
}

func (w *slowWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, max(1, w.rate/10)) {
		select {
		case <-w.ctx.Done():
			return written, w.ctx.Err()
		case <-time.After(time.Duration(len(chunk)) * time.Second / time.Duration(w.rate)):
		}
		n, err := w.ResponseWriter.Write(chunk)
		written += n
		if err == nil {
			err = http.NewResponseController(w.ResponseWriter).Flush()
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Gated drops the connection of each request that comes while open is false.
func Gated(next http.Handler, open func() bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !open() {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

// Private answers 401 to a request that lacks these credentials.
func Private(next http.Handler, user, password string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if u, p, _ := r.BasicAuth(); u != user || p != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			refuse(w, http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
			return
		}
		next.ServeHTTP(w, r)
	})
}
