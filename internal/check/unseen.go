package check

import (
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// unseen collects the lines of Report.Unseen. It is safe for concurrent use.
type unseen struct {
	mu    sync.Mutex
	lines []string
}

func (u *unseen) add(line string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.lines = append(u.lines, line)
}

func (u *unseen) sorted() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(u.lines)))
}

// noteEvents takes the error of a read of events, which may be nil.
func (u *unseen) noteEvents(err error) {
	const loss = ", so a probe's output is missing, and a cause that only events tell shows late or under a more general reason"
	if apierrors.IsForbidden(err) {
		u.add("you may not list events" + loss)
	} else if err != nil {
		u.add("the events could not be read" + loss)
	}
}

// noteLog does the same for a pod's log.
func (u *unseen) noteLog(pod string, err error) {
	switch {
	case apierrors.IsForbidden(err):
		u.add("you may not get pods/log, so what the containers printed is missing")
	case err != nil && !apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err):
		u.add("the log of pod " + pod + " could not be read from its node")
	}
}
