package check

import (
	"context"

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
