// Package retry paces attempts at something that may work later.
package retry

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstPause = 10 * time.Millisecond
	lastPause  = 3 * time.Second
)

// ErrStopped is the error of work that was asked to stop between two attempts or looks.
// Unlike the end of a context, that breaks off no call which is under way.
var ErrStopped = errors.New("asked to stop")

// Backoff gives pauses that double up to a few seconds, with jitter. The zero
// value is ready to use.
type Backoff struct{ pause time.Duration }

// Next returns the next pause.
func (b *Backoff) Next() time.Duration {
	b.pause = min(max(2*b.pause, firstPause), lastPause)
	return b.pause/2 + rand.N(b.pause/2)
}

// Sleep waits out the next pause, or returns the cause of ctx's end.
func (b *Backoff) Sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(b.Next()):
		return nil
	}
}
