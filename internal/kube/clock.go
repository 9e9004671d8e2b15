package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Clock tells the time by the API server's clock, from the Date header of its latest answer.
// That takes no call of its own. The zero value is ready to use.
type Clock struct{ latest atomic.Pointer[reading] }

// reading is the time that the API server gave, and this machine's time when the request was sent.
type reading struct{ server, sent time.Time }

// Now returns the API server's time, or the zero time if it has yet to answer. It is never over a second
// behind, however long this process was paused, and is ahead by at most the time that the answer took.
func (c *Clock) Now() time.Time {
	latest := c.latest.Load()
	if latest == nil {
		return time.Time{}
	}
	// The monotonic clock stands still while a machine is suspended, and the wall clock may be set back.
	now := time.Now()
	return latest.server.Add(max(now.Sub(latest.sent), now.Round(0).Sub(latest.sent)))
}

// read takes in an answer. It skips errors, which may come from a load balancer with a clock of its own.
func (c *Clock) read(response *http.Response, sent time.Time) {
	server, err := http.ParseTime(response.Header.Get("Date"))
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		c.latest.Store(&reading{server, sent})
	}
}
