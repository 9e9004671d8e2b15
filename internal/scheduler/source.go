package scheduler

import (
	"context"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// source is a job's await.Source: a view of the shared cache, and live reads beside it.
type source struct {
	view     *watch.View
	cache    *watch.Cache
	link     *kube.Link
	client   kubernetes.Interface
	selector watch.Selector
	// siblingsOf, if set, has the labels of the process type whose pods compete for room with the view's.
	siblingsOf map[string]string
	// read makes a live read, and repeats it through an outage.
	read func(ctx context.Context, read func(context.Context) error) error
	// recovered returns the value of Snapshot.Recovered.
	recovered func() time.Time
	// accepted is when the job was.
	accepted time.Time
}

func (s *source) Snapshot() snapshot.Snapshot {
	objects := s.view.Sync()
	objects.Recovered, objects.OutageEnded = s.recovered(), s.link.OutageEnded(s.accepted)
	if s.siblingsOf != nil && lacksRoom(objects) {
		objects.Siblings = s.cache.Pods(s.selector.Namespace, watch.Selector{Labels: s.siblingsOf}.Siblings())
	}
	return objects
}

// lacksRoom reports whether a pod may be waiting for room, so that the siblings are worth looking up.
func lacksRoom(objects snapshot.Snapshot) bool {
	for _, rs := range objects.ReplicaSets {
		if rs.Failure != "" {
			return true
		}
	}
	for _, pod := range objects.Pods {
		if pod.Object.Spec.NodeName == "" {
			return true
		}
	}
	return false
}

func (s *source) Changed() <-chan struct{} { return s.view.Changed() }

func (s *source) Refresh(ctx context.Context) error { return s.read(ctx, s.view.Refresh) }

// RefreshKills treats a refusal as no events, as Events does.
func (s *source) RefreshKills(ctx context.Context) error {
	return ignoreFailure(s.read(ctx, s.view.RefreshKills))
}

// Events treats a refusal as no events: a verdict can do without them.
func (s *source) Events(ctx context.Context, of *snapshot.Meta) (events []diagnose.Event, err error) {
	err = s.read(ctx, func(ctx context.Context) (err error) {
		events, err = s.cache.LiveEvents(ctx, s.selector.Namespace, of.Name, of.UID)
		return err
	})
	s.view.AddEvents(of.UID, events)
	return events, ignoreFailure(err)
}

func (s *source) Autoscaler(ctx context.Context, deployment string) (name string, err error) {
	err = s.read(ctx, func(ctx context.Context) (err error) {
		name, err = s.cache.LiveAutoscaler(ctx, s.selector.Namespace, deployment)
		return err
	})
	return name, ignoreFailure(err)
}

func (s *source) ClaimEvents(ctx context.Context, claim string) []diagnose.Event {
	events, _ := s.cache.LiveClaimEvents(ctx, s.selector.Namespace, claim) // Without them, the cause only says less.
	return events
}

func (s *source) LogTail(ctx context.Context, pod, container string, run diagnose.LogSource) string {
	tail, _ := inspect.LogTail(ctx, s.client, s.selector.Namespace, pod, container, run) // Without it, the cause only says less.
	return tail
}
