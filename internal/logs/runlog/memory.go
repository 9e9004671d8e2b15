package runlog

import (
	"errors"

	"github.com/podsvc/podsvc/internal/fair"
)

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
