package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
)

// LiveEvents reads all events of one object from the API server, oldest first.
func (c *Cache) LiveEvents(ctx context.Context, namespace, name string, uid types.UID) ([]judge.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.uid": string(uid)})
}

// LiveClaimEvents does the same for a PersistentVolumeClaim, which a pod knows only by name.
func (c *Cache) LiveClaimEvents(ctx context.Context, namespace, name string) ([]judge.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.kind": "PersistentVolumeClaim"})
}

// RefreshKills reads, in one call, the events in which probes fail and kubelets begin to kill containers, and gives them to the view's pods.
func (v *View) RefreshKills(ctx context.Context) error {
	// A selector cannot ask for either of two reasons, so this one leaves out those that every pod has.
	const unusual = "involvedObject.kind=Pod,reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started"
	kills, _, err := kube.Informer[*corev1.EventList, *corev1.Event, podEvent]{
		Client: v.cache.client.CoreV1().Events(v.selector.Namespace), Fields: unusual,
		Trim: func(event *corev1.Event, _ bool) (podEvent, bool) {
			return podEvent{uid: event.InvolvedObject.UID, event: judge.EventOf(event)}, v.objects.Pods[event.InvolvedObject.UID] != nil
		},
	}.List(ctx)
	for _, kill := range kills {
		v.AddEvents(kill.uid, []judge.Event{kill.event})
	}
	return err
}

func (c *Cache) listEvents(ctx context.Context, namespace string, about fields.Set) ([]judge.Event, error) {
	list, err := c.client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return nil, err
	}
	listed := make([]listedEvent, len(list.Items))
	for i := range list.Items {
		listed[i] = listedEventOf(&list.Items[i])
	}
	events := make([]judge.Event, len(listed))
	for i, each := range oldestFirst(listed) {
		events[i] = each.Event
	}
	return events, nil
}

// AllEvents are the events of one namespace or of all, oldest first.
type AllEvents struct {
	ByObject map[types.UID][]judge.Event
	// ByClaim has those of the PersistentVolumeClaims again, by "namespace/name".
	ByClaim map[string][]judge.Event
	// NodesAddedAt is as in a snapshot.
	NodesAddedAt time.Time
}

// ListAllEvents reads a namespace's events, or all for "".
func ListAllEvents(ctx context.Context, client kubernetes.Interface, namespace string) (AllEvents, error) {
	listed, _, err := kube.Informer[*corev1.EventList, *corev1.Event, listedEvent]{
		Client: client.CoreV1().Events(namespace),
		Trim:   func(event *corev1.Event, _ bool) (listedEvent, bool) { return listedEventOf(event), true },
	}.List(ctx)
	all := AllEvents{ByObject: map[types.UID][]judge.Event{}, ByClaim: map[string][]judge.Event{}}
	for _, each := range oldestFirst(listed) {
		all.ByObject[each.about.UID] = append(all.ByObject[each.about.UID], each.Event)
		if each.about.Kind == "PersistentVolumeClaim" {
			claim := each.about.Namespace + "/" + each.about.Name
			all.ByClaim[claim] = append(all.ByClaim[claim], each.Event)
		}
		if each.AddsNodes() {
			all.NodesAddedAt = each.Time
		}
	}
	return all, err
}

type listedEvent struct {
	judge.Event
	about    corev1.ObjectReference
	revision uint64
}

func listedEventOf(event *corev1.Event) listedEvent {
	return listedEvent{judge.EventOf(event), event.InvolvedObject, kube.Revision(event.ResourceVersion)}
}

// oldestFirst sorts events. Most times are whole seconds, so within one second the order of writing decides.
func oldestFirst(events []listedEvent) []listedEvent {
	slices.SortStableFunc(events, func(a, b listedEvent) int {
		return cmp.Or(cmp.Compare(a.Time.Unix(), b.Time.Unix()), cmp.Compare(a.revision, b.revision))
	})
	return events
}
