package runlog

import (
	"context"
	"encoding/hex"
	"errors"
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

const (
	// maxHeldOutput bounds the output that a leader holds in memory for commands that are still running.
	maxHeldOutput = 96 << 20
	// A buffer reserves memory in steps, up to what its head and its sliding tail can come to.
	memoryStep    = 16 << 10
	largestBuffer = maxOutput + outputTail
)

// errMemoryFull ends a read whose output has been kept, until there is memory for more. The rest stays in the
// pod's log, and is read at the latest when the command has ended.
var errMemoryFull = errors.New("there is no memory for more output")

// Memory is what the collectors of one leader share.
type Memory struct{ steps *fair.Semaphore }

// NewMemory returns memory of which none is taken.
func NewMemory() Memory { return Memory{fair.NewSemaphore(maxHeldOutput / memoryStep)} }

// reserve reports whether the buffer has the memory for its output, and takes that if need be. The caller holds the lock.
func (b *buffer) reserve() bool {
	return b.memory.GrowTo(int(min(b.kept.Total(), largestBuffer)/memoryStep)) || b.unbounded
}

// hasMemory reports whether more may be written.
func (b *buffer) hasMemory() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reserve()
}

// takeAll makes every later write succeed.
func (b *buffer) takeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unbounded = true
}

func (b *buffer) freeMemory() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.memory.ShrinkTo(0)
}
