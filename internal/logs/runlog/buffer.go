package runlog

import (
	"context"
	"encoding/hex"
	"hash"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/fair"
)

// buffer is the output so far. One goroutine may write to it while another looks at it.
type buffer struct {
	mu       sync.Mutex
	kept     *excerpt.Writer
	sum      hash.Hash
	activeAt time.Time
	memory   *fair.Share
	// unbounded is set once the buffer is about to be stored, and so must take all that there is.
	unbounded bool
}

// Write keeps all of p, even when it returns errMemoryFull.
func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.activeAt = time.Now()
	_, _ = b.kept.Write(p) // It never fails.
	b.sum.Write(p)
	if !b.reserve() {
		return len(p), errMemoryFull
	}
	return len(p), nil
}

// touch notes that the log is still being read, although that adds nothing.
func (b *buffer) touch() { _, _ = b.Write(nil) }

// stored returns the output as it is stored, and the size and the SHA-256 of all of it.
func (b *buffer) stored() (output []byte, total int64, sum string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return storedForm(b.kept), b.kept.Total(), hex.EncodeToString(b.sum.Sum(nil))
}

// awaitIdle returns once nothing has been written for idle, counted from since at the
// earliest. It also returns at the latest after limit, and when done is closed or ctx ends.
func (b *buffer) awaitIdle(ctx context.Context, since time.Time, idle, limit time.Duration, done <-chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		b.mu.Lock()
		if b.activeAt.After(since) {
			since = b.activeAt
		}
		b.mu.Unlock()
		left := time.Until(since.Add(idle))
		if left <= 0 {
			return
		}
		select {
		case <-time.After(left):
		case <-done:
			return
		case <-ctx.Done():
			return
		}
	}
}
