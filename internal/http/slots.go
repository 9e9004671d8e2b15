package httpapi

import (
	"fmt"
	"net/http"
)

// slots is a semaphore that limits how many streams and held answers are open at once.
type slots chan struct{}

// take takes a slot if one is needed, and never waits. After a nil error the
// caller must call release.
func (s slots) take(needed bool) (release func(), err error) {
	if !needed {
		return func() {}, nil
	}
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	default:
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf(
			"%d streams and held answers are open, which is all that --max-streams allows, and nothing was done; "+
				"try again shortly, or poll instead of waiting", cap(s))}
	}
}
