package observe

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// podEvent is an event and the pod that it is about.
type podEvent struct {
	namespace, name string
	uid             types.UID
	event           judge.Event
}

// FollowEvents attaches events to the cache's pods until ctx ends, and calls
// listed once it has caught up. Events have no watch cache and no pod labels,
// which makes this the costly watch: only the leader should run it.
func (c *Cache) FollowEvents(ctx context.Context, listed func()) {
	var informers, lists sync.WaitGroup
	for _, scope := range c.scopes {
		lists.Add(1)
		done := sync.OnceFunc(lists.Done)
		informer := kube.Informer[*corev1.EventList, *corev1.Event, podEvent]{
			Name: "events", Client: c.client.CoreV1().Events(scope), Fields: "involvedObject.kind=Pod",
			Trim: c.trimEvent, Put: c.attach, Drop: func(podEvent) {},
			Replace: func(events []podEvent, _ uint64) {
				for _, event := range events {
					c.attach(event)
				}
				done()
			},
		}
		informers.Go(func() {
			defer done()
			informer.Run(ctx)
		})
	}
	lists.Wait()
	listed()
	informers.Wait()
}

func (c *Cache) trimEvent(event *corev1.Event, listed bool) (podEvent, bool) {
	c.noteAutoscaler(event)
	about := event.InvolvedObject
	if listed && c.Pod(event.Namespace, about.Name) == nil {
		return podEvent{}, false
	}
	trimmed := podEvent{event.Namespace, about.Name, about.UID, judge.EventOf(event)}
	return trimmed, trimmed.event.Explains()
}

func (c *Cache) noteAutoscaler(event *corev1.Event) {
	if !(judge.Event{Reason: event.Reason}).AddsNodes() {
		return
	}
	// An event's time is up to its writer, and one in the future would never lapse.
	if at := diagnose.Earliest(judge.EventOf(event).Time, time.Now()); at.After(*c.nodesAddedAt.Load()) {
		c.nodesAddedAt.Store(&at)
	}
}

func (c *Cache) attach(e podEvent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.namespaces[e.namespace]
	pod, _ := cached.get(snapshot.PodKind, e.name).(*snapshot.Pod)
	if pod == nil || pod.UID != e.uid {
		c.unmatchedEvents.add(e)
		return
	}
	if events, changed := judge.KeepEvent(pod.Events, e.event); changed {
		next := *pod
		next.Events = events
		cached.swap(pod, &next)
	}
}

// unmatchedEvents holds the latest events of pods that the cache lacks. Nearly all are
// about other owners' pods, but an event may also overtake its own pod.
type unmatchedEvents struct {
	ring [256]podEvent
	next int
}

func (s *unmatchedEvents) add(e podEvent) {
	s.ring[s.next] = e
	s.next = (s.next + 1) % len(s.ring)
}

func (s *unmatchedEvents) ofPod(uid types.UID) []judge.Event {
	var events []judge.Event
	for i := range s.ring {
		if s.ring[i].uid == uid {
			events, _ = judge.KeepEvent(events, s.ring[i].event)
		}
	}
	return events
}
