package httpapi

import (
	"fmt"
	"sync"

	"k8s.io/utils/lru"

	"github.com/podsvc/podsvc/internal/jobs"
)

// sharedEvents is how far the readers of the job streams may be apart, and still share their events.
const sharedEvents = 128

// jobEvents encodes each change once for all streams, of which there may be thousands.
type jobEvents struct {
	mu     sync.Mutex
	recent *lru.Cache
}

// eventKey is all in which two events can differ. The last two are worked out when a job is read, and so are not in its revision.
type eventKey struct {
	id                 string
	revision, position uint64
	status             jobs.Status
	waitingFor         string
}

func newJobEvents() *jobEvents { return &jobEvents{recent: lru.New(sharedEvents)} }

// of returns a change as a server-sent event, which must not be modified.
func (e *jobEvents) of(change jobs.Change) []byte {
	job := change.Job
	if job == nil {
		return fmt.Appendf(nil, "id: %d\n\n", change.Position)
	}
	key := eventKey{job.ID, job.Revision, change.Position, job.Status, job.Progress.WaitingFor}
	e.mu.Lock()
	defer e.mu.Unlock()
	if event, known := e.recent.Get(key); known {
		return event.([]byte)
	}
	event := jobEvent(change)
	e.recent.Add(key, event)
	return event
}

func jobEvent(change jobs.Change) []byte {
	return fmt.Appendf(nil, "event: job\nid: %d\n%s", change.Position, eventData(wireJob(change.Job)))
}
