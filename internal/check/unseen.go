package check

import (
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/inventory"
)

// unseen collects the lines of Report.Unseen. It is safe for concurrent use.
type unseen struct {
	mu    sync.Mutex
	lines map[string]bool
}

func (u *unseen) add(line string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.lines == nil {
		u.lines = map[string]bool{}
	}
	u.lines[line] = true
}

func (u *unseen) sorted() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Sorted(maps.Keys(u.lines))
}

// noteKind notes a kind that the caller may not list.
func (u *unseen) noteKind(kind *inventory.Kind) {
	loss := ", so they are not checked, nor whether one is missing"
	switch {
	case kind.IsWorkload:
		loss = ", so what they have made is shown in their place, and no Service's selector is checked"
	case kind.Name == "HorizontalPodAutoscaler":
		loss = ", so they are not checked, and a scale to 0 counts as a person's"
	}
	u.add("you may not list " + kind.Resource.Resource + loss)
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
