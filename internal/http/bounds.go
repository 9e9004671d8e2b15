package httpapi

import (
	"net/http"
	"sync"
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

// deadline is a connection's read or write deadline, which several goroutines may move until one has made it final.
// So a goroutine that comes late does not touch the connection once the handler has returned.
type deadline struct {
	set func(time.Time) error

	mu      sync.Mutex
	isFinal bool
}

// move sets the deadline, unless it is final. The zero time stands for none.
func (d *deadline) move(to time.Time) { d.change(to, false) }

// finalize is the last move.
func (d *deadline) finalize(to time.Time) { d.change(to, true) }

func (d *deadline) change(to time.Time, isFinal bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.isFinal {
		_ = d.set(to) // A closed connection needs none.
		d.isFinal = isFinal
	}
}
