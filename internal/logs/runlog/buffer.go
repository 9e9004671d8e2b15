package runlog

import (
	"context"
	"encoding/hex"
	"hash"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/excerpt"
)

// buffer is the output so far. One goroutine may write to it while another looks at it.
type buffer struct {
	mu       sync.Mutex
	kept     *excerpt.Writer
	sum      hash.Hash
	room     room
	activeAt time.Time
}

// Write keeps all of p, even when it returns errNoRoom.
func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.activeAt = time.Now()
	_, _ = b.kept.Write(p) // It never fails.
	b.sum.Write(p)
	if !b.room.covers(b.kept.Total()) {
		return len(p), errNoRoom
	}
	return len(p), nil
}

// hasRoom reports whether more may be written.
func (b *buffer) hasRoom() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.room.covers(b.kept.Total())
}

// takeAll makes every later write succeed.
func (b *buffer) takeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.room.unbounded = true
}

func (b *buffer) releaseRoom() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.room.release()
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
