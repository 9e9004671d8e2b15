package httpapi

import (
	"fmt"
	"net/http"

	"github.com/podsvc/podsvc/internal/fair"
)

// takeSlot takes, if it is needed, one of the slots that limit how many streams and held answers
// are open at once. It never waits. After a nil error the caller must call release.
func (s *server) takeSlot(namespace string, needed bool) (release func(), err error) {
	if !needed {
		return func() {}, nil
	}
	if !s.slots.TryAcquire(namespace, 1) {
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf(
			"%d streams and held answers are open, which is all that --max-streams allows, and nothing was done; "+
				"try again shortly, or poll instead of waiting", s.MaxStreams)}
	}
	return func() { s.slots.Release(namespace, 1) }, nil
}

// logRoom holds a slot for each of the pods of an app's log, and at least one. It implements applog.Room.
type logRoom struct {
	slots     *fair.Semaphore
	namespace string
	held      int
}

func (r *logRoom) Hold(streams int) bool {
	for r.held < max(streams, 1) && r.slots.TryAcquire(r.namespace, 1) {
		r.held++
	}
	return r.held >= max(streams, 1)
}

func (r *logRoom) Keep(streams int) {
	if spare := r.held - max(streams, 1); spare > 0 {
		r.slots.Release(r.namespace, int64(spare))
		r.held -= spare
	}
}

func (r *logRoom) release() { r.slots.Release(r.namespace, int64(r.held)) }
