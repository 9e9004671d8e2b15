package httpapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"k8s.io/utils/lru"

	"github.com/podsvc/podsvc/internal/jobs"
)

// sharedEvents is how far the readers of the job streams may be apart, and still share their events.
const sharedEvents = 128

// streamJobs sends the jobs' changes as server-sent events, until the caller leaves.
func (s *server) streamJobs(w http.ResponseWriter, r *http.Request, params *params, filter jobs.Filter, visible *visibility) error {
	var after *uint64
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		position, err := strconv.ParseUint(id, 10, 64)
		after = &position
		if err != nil {
			params.reject("Last-Event-ID", "must be the id of an earlier event")
		}
	}
	if filter.Cursor != (jobs.Cursor{}) {
		params.reject("cursor", "does not go with a stream; send Last-Event-ID to resume one")
	}
	if err := cmp.Or(params.err(), s.requireCurrent()); err != nil {
		return err
	}
	if filter.Namespace != "" {
		if err := s.requireInApp(r, filter.Namespace, listPods); err != nil {
			return err
		}
	}
	// A stream of all apps takes no right, and a tenant can make any number of accounts. So it counts
	// toward the namespace of the caller's account, and callers who have none share one part.
	freeSlot, err := s.takeSlot(cmp.Or(filter.Namespace, traceOf(r).caller.Namespace()), true)
	if err != nil {
		return err
	}
	defer freeSlot()
	ctx, stop := s.whileAllowed(s.Draining, r)
	defer stop()

	// After a review has failed, a later id would let the caller resume past a job that it was not told of.
	filter.Visible = func(namespace string) bool { return visible.shows(namespace) || visible.err != nil }
	stream(ctx, w, r, eventStream, func(out io.Writer) error {
		for change := range s.Jobs.Changes(ctx, filter, after) {
			// The same goes for a job that was hidden since the last check of whileAllowed.
			if filter.Namespace != "" && !visible.shows(filter.Namespace) {
				return cmp.Or(visible.err, errRevoked)
			}
			// Cutting the stream sends its reader to a replica that still hears of the jobs.
			if err := cmp.Or(visible.err, s.requireCurrent()); err != nil {
				return err
			}
			if _, err := out.Write(s.events.of(change)); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
}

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
	event := fmt.Appendf(nil, "event: job\nid: %d\n%s", change.Position, eventData(wireJob(job)))
	e.recent.Add(key, event)
	return event
}
