package check

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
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

// logReader reads the ends of logs, and notes what keeps it from that.
type logReader struct {
	client kubernetes.Interface
	unseen *unseen
}

func (l logReader) LogTail(ctx context.Context, namespace, pod, container string, run diagnose.LogSource) string {
	tail, err := inspect.LogTail(ctx, l.client, namespace, pod, container, run)
	switch {
	case apierrors.IsForbidden(err):
		l.unseen.add("you may not get pods/log, so what the containers printed is missing")
	case err != nil && !apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err):
		l.unseen.add("the log of pod " + pod + " could not be read from its node")
	}
	return tail
}

// evidence is an inspect.Evidence whose events have all been read at once. Even a pod that looks
// well needs its events, which alone show that the kubelet is killing one of its containers.
type evidence struct {
	logReader
	events watch.AllEvents
}

func (e evidence) Events(_ context.Context, of *snapshot.Meta) []diagnose.Event {
	return e.events.ByObject[of.UID]
}

func (e evidence) ClaimEvents(_ context.Context, namespace, claim string) []diagnose.Event {
	return e.events.ByClaim[namespace+"/"+claim]
}

// snapshotOf returns objects with their events.
func (e evidence) snapshotOf(objects []snapshot.Object) snapshot.Snapshot {
	s := snapshot.Of(objects...)
	for uid, pod := range s.Pods {
		s.Pods[uid] = pod.WithEvents(e.events.ByObject[uid])
	}
	s.NodesAddedAt = e.events.NodesAddedAt
	return s
}
