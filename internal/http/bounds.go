package httpapi

import (
	"net/http"
	"time"

	"go.uber.org/zap"
)

const (
	maxHeader     = 32 << 10
	headerTimeout = 10 * time.Second
	// readTimeout bounds the reading of a whole request. It limits neither the handler nor a run's input.
	readTimeout = 30 * time.Second
	// stallTimeout is how long a reader may take over an answer, or over one write of a stream.
	stallTimeout = time.Minute
	idleTimeout  = 2 * time.Minute
)

// NewServer returns a server of the API on which no slow or silent client keeps
// a connection for long. It has no WriteTimeout, since answers can be held for
// minutes and logs followed for days; each write sets its own deadline.
func NewServer(cfg Config) *http.Server {
	return &http.Server{
		Handler:           New(cfg),
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: stallTimeout},
		ErrorLog:          zap.NewStdLog(cfg.Log.Named("http")),
	}
}

// limitWrite sets the write deadline of an answer that is not a stream.
func limitWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout)) // A closed connection needs none.
}
