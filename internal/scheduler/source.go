package scheduler

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// liveReadTimeout bounds a live read, so that a dead connection is not waited on.
const liveReadTimeout = time.Minute

// source is a job's await.Source: a view of the shared cache, and live reads beside it.
type source struct {
	view      *watch.View
	cache     *watch.Cache
	inspector *inspect.Inspector
	selector  watch.Selector
	// siblings, if set, selects the pods that compete for room with the view's one pod.
	siblings labels.Selector
	// recovered returns the value of Snapshot.Recovered.
	recovered func() time.Time
}

func (s *source) Snapshot() snapshot.Snapshot {
	objects := s.view.Sync()
	objects.Recovered = s.recovered()
	if s.siblings == nil {
		return objects
	}
	for _, pod := range objects.Pods {
		if pod.Object.Spec.NodeName == "" {
			objects.Siblings = s.cache.Pods(s.selector.Namespace, s.siblings)
		}
	}
	return objects
}

func (s *source) Changed() <-chan struct{} { return s.view.Changed() }

func (s *source) Refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	return s.view.Refresh(ctx)
}

// Events treats a refusal as no events: they only explain, and a verdict can do without them.
func (s *source) Events(ctx context.Context, of *snapshot.Meta) ([]diagnose.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	events, err := s.cache.LiveEvents(ctx, s.selector.Namespace, of.Name, of.UID)
	if kube.IsTransient(err) {
		return nil, err
	}
	s.view.AddEvents(of.UID, events)
	return events, nil
}

func (s *source) LogTail(ctx context.Context, pod, container string, run diagnose.LogSource) string {
	return s.inspector.LogTail(ctx, s.selector.Namespace, pod, container, run)
}
