package runlog

import (
	"errors"

	"github.com/podsvc/podsvc/internal/fair"
)

const (
	// maxHeldOutput bounds the output that a leader holds in memory for commands that are still running.
	maxHeldOutput = 96 << 20
	// A buffer takes room in steps, up to what its head and its sliding tail can come to.
	roomStep    = 16 << 10
	largestRoom = maxOutput + outputTail
)

// errNoRoom ends a read whose output has been kept, until there is room for more. The rest stays in the
// pod's log, and is read at the latest when the command has ended.
var errNoRoom = errors.New("there is no room in memory for more output")

// Memory is the room that the collectors of one leader share.
type Memory struct{ room *fair.Semaphore }

// NewMemory returns room of which none is taken.
func NewMemory() Memory { return Memory{fair.NewSemaphore(maxHeldOutput)} }

// room is one buffer's part of the Memory. The buffer's lock guards it.
type room struct {
	Memory
	namespace string
	taken     int64
	// unbounded is set once the buffer is about to be stored, and so must take all that there is.
	unbounded bool
}

// covers reports whether there is room for so much output, and takes it if need be.
func (r *room) covers(total int64) bool {
	needed := min(total, largestRoom) / roomStep * roomStep
	if needed > r.taken && r.room.TryAcquire(r.namespace, needed-r.taken) {
		r.taken = needed
	}
	return needed <= r.taken || r.unbounded
}

func (r *room) release() {
	r.room.Release(r.namespace, r.taken)
	r.taken = 0
}
