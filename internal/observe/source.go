package observe

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Reads is how a Source makes its live reads.
type Reads interface {
	// Repeat makes a read, and repeats it through an outage.
	Repeat(ctx context.Context, read func(context.Context) error) error
	// Miss is given the error of a read that a verdict can do without, and returns nil if the wait may go on.
	// pod is set for a log.
	Miss(ctx context.Context, what Evidence, pod string, err error) error
}

// Evidence is something that a verdict can do without.
type Evidence int

// The kinds of evidence.
const (
	Events Evidence = iota
	Autoscalers
	Log
)

// Source is what a wait reads: a view of a cache, and live reads beside it. It implements await.Source.
type Source struct {
	*View
	Reads Reads
	// Outages returns the Recovered and the OutageEnded of a snapshot.
	Outages func() (recovered, ended time.Time)
	// Siblings, if set, selects further pods that compete with the view's for room.
	Siblings labels.Selector
	// Others is set if other workloads roll out beside the view's.
	Others Others
}

// Others tells a wait of the workloads that roll out beside its own, as the fields of a snapshot.
type Others interface {
	Room() snapshot.Room
	QuietAt() time.Time
}

// Snapshot returns the objects as they are known now.
func (s *Source) Snapshot() snapshot.Snapshot {
	objects := s.Sync()
	objects.Recovered, objects.OutageEnded = s.Outages()
	if s.Siblings != nil && lacksRoom(objects) {
		objects.Siblings = s.cache.Pods(s.selector.Namespace, s.Siblings)
	}
	if s.Others != nil {
		if objects.OthersQuietAt = new(s.Others.QuietAt()); lacksRoom(objects) {
			objects.OthersRoom = s.Others.Room()
		}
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

// Refresh reads the objects live.
func (s *Source) Refresh(ctx context.Context) error { return s.Reads.Repeat(ctx, s.View.Refresh) }

// RefreshKills reads the events in which probes fail and containers are killed.
func (s *Source) RefreshKills(ctx context.Context) error {
	return s.Reads.Miss(ctx, Events, "", s.Reads.Repeat(ctx, s.View.RefreshKills))
}

// Events reads an object's events, and gives a pod's to the view.
func (s *Source) Events(ctx context.Context, of *snapshot.Meta) (events []judge.Event, err error) {
	err = s.Reads.Repeat(ctx, func(ctx context.Context) (err error) {
		events, err = s.cache.LiveEvents(ctx, s.selector.Namespace, of.Name, of.UID)
		return err
	})
	s.AddEvents(of.UID, events)
	return events, s.Reads.Miss(ctx, Events, "", err)
}

// Autoscaler reads the name of a Deployment's autoscaler.
func (s *Source) Autoscaler(ctx context.Context, deployment string) (name string, err error) {
	err = s.Reads.Repeat(ctx, func(ctx context.Context) (err error) {
		name, err = s.cache.LiveAutoscaler(ctx, s.selector.Namespace, deployment)
		return err
	})
	return name, s.Reads.Miss(ctx, Autoscalers, "", err)
}

// ClaimEvents reads a PersistentVolumeClaim's events, in one attempt.
func (s *Source) ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event {
	events, err := s.cache.LiveClaimEvents(ctx, namespace, claim)
	_ = s.Reads.Miss(ctx, Events, "", err) // Without them, the failure only says less.
	return events
}

// LogTail reads the end of a container's output, in one attempt.
func (s *Source) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	tail, err := LogTail(ctx, s.cache.client, namespace, pod, container, run)
	_ = s.Reads.Miss(ctx, Log, pod, err) // Without it, the failure only says less.
	return tail
}
