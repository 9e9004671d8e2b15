package httpapi

import (
	"fmt"
	"net/http"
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
