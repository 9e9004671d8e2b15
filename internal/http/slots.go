package httpapi

import (
	"fmt"
	"net/http"

	"github.com/podsvc/podsvc/internal/fair"
)

// takeSlot takes, if it is needed, one of the slots that limit how many streams and held answers
// are open at once. It never waits. After a nil error the caller must call free.
func (s *server) takeSlot(namespace string, needed bool) (free func(), err error) {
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

// logSlots holds a slot for each of the pods of an app's log, and at least one. It implements applog.Slots.
type logSlots struct {
	all       *fair.Semaphore
	namespace string
	held      int
}

func (s *logSlots) Hold(streams int) bool {
	for s.held < max(streams, 1) && s.all.TryAcquire(s.namespace, 1) {
		s.held++
	}
	return s.held >= max(streams, 1)
}

func (s *logSlots) Keep(streams int) {
	if spare := s.held - max(streams, 1); spare > 0 {
		s.all.Release(s.namespace, int64(spare))
		s.held -= spare
	}
}

func (s *logSlots) free() { s.all.Release(s.namespace, int64(s.held)) }
