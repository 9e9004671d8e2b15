// Package retry paces attempts at something that may work later.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPause = 10 * time.Millisecond
	lastPause  = 3 * time.Second
)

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
