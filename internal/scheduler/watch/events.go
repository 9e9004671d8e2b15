package watch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// podEvent is an event and the pod that it is about.
type podEvent struct {
	namespace, name string
	uid             types.UID
	event           diagnose.Event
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
	trimmed := podEvent{event.Namespace, about.Name, about.UID, diagnose.EventOf(event)}
	return trimmed, trimmed.event.Explains()
}

func (c *Cache) noteAutoscaler(event *corev1.Event) {
	if !(diagnose.Event{Reason: event.Reason}).AddsNodes() {
		return
	}
	// An event's time is up to its writer, and one in the future would never lapse.
	if at := diagnose.Earliest(diagnose.EventOf(event).Time, time.Now()); at.After(c.nodesAdded()) {
		c.nodesAddedAt.Store(&at)
	}
}

func (c *Cache) nodesAdded() time.Time {
	if at := c.nodesAddedAt.Load(); at != nil {
		return *at
	}
	return time.Time{}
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
	if events, changed := diagnose.Keep(pod.Events, e.event); changed {
		next := *pod
		next.Events = events
		cached.swap(pod, &next)
	}
}

// LiveEvents reads all events of one object from the API server, oldest first.
func (c *Cache) LiveEvents(ctx context.Context, namespace, name string, uid types.UID) ([]diagnose.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.uid": string(uid)})
}

// LiveClaimEvents does the same for a PersistentVolumeClaim, which a pod knows only by name.
func (c *Cache) LiveClaimEvents(ctx context.Context, namespace, name string) ([]diagnose.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.kind": "PersistentVolumeClaim"})
}

// RefreshKills reads, in one call, the events in which kubelets begin to kill containers, and gives them to the view's pods.
func (v *View) RefreshKills(ctx context.Context) error {
	kills, _, err := kube.Informer[*corev1.EventList, *corev1.Event, podEvent]{
		Client: v.cache.client.CoreV1().Events(v.selector.Namespace), Fields: "involvedObject.kind=Pod,reason=Killing",
		Trim: func(event *corev1.Event, _ bool) (podEvent, bool) {
			return podEvent{uid: event.InvolvedObject.UID, event: diagnose.EventOf(event)}, v.objects.Pods[event.InvolvedObject.UID] != nil
		},
	}.List(ctx)
	for _, kill := range kills {
		v.AddEvents(kill.uid, []diagnose.Event{kill.event})
	}
	return err
}

func (c *Cache) listEvents(ctx context.Context, namespace string, about fields.Set) ([]diagnose.Event, error) {
	list, err := c.client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return nil, err
	}
	events := make([]diagnose.Event, len(list.Items))
	// Most times are whole seconds, so within one second the order of writing decides.
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Compare(kube.Revision(a.ResourceVersion), kube.Revision(b.ResourceVersion))
	})
	for i := range list.Items {
		events[i] = diagnose.EventOf(&list.Items[i])
	}
	slices.SortStableFunc(events, func(a, b diagnose.Event) int { return cmp.Compare(a.Time.Unix(), b.Time.Unix()) })
	return events, nil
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

func (s *unmatchedEvents) claim(uid types.UID) []diagnose.Event {
	var events []diagnose.Event
	for i := range s.ring {
		if s.ring[i].uid == uid {
			events, _ = diagnose.Keep(events, s.ring[i].event)
		}
	}
	return events
}
