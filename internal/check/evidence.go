package check

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// evidence is an await.Evidence whose events have all been read at once. Even a pod that looks
// well needs its events, which alone show that the kubelet is killing one of its containers.
type evidence struct {
	client kubernetes.Interface
	unseen *unseen
	events observe.AllEvents
}

func (e evidence) Events(_ context.Context, of *snapshot.Meta) []judge.Event {
	return e.events.ByObject[of.UID]
}

func (e evidence) ClaimEvents(_ context.Context, namespace, claim string) []judge.Event {
	return e.events.ByClaim[namespace+"/"+claim]
}

func (e evidence) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	tail, err := observe.LogTail(ctx, e.client, namespace, pod, container, run)
	e.unseen.noteLog(pod, err)
	return tail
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
