package inventory

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// event is kept as if what it is about owned it.
type event struct {
	meta snapshot.Meta
	observe.ListedEvent
	// claim is the name of what it is about, if that is a PersistentVolumeClaim.
	claim string
}

func (e *event) Metadata() *snapshot.Meta { return &e.meta }

func adaptEvent(object runtime.Object) snapshot.Object {
	whole := object.(*corev1.Event)
	e := &event{meta: snapshot.MetaOf(whole), ListedEvent: observe.ListedEventOf(whole)}
	if e.meta.Owner = whole.InvolvedObject.UID; whole.InvolvedObject.Kind == "PersistentVolumeClaim" {
		e.claim = whole.InvolvedObject.Name
	}
	return e
}

// eventIndex is what is noted of the events as they come.
type eventIndex struct {
	// changes counts them for each object.
	changes map[types.UID]int
	// claims has the latest about each claim, which a pod knows only by name.
	claims map[types.NamespacedName]*event
	// nodesAddedAt is as in a snapshot.
	nodesAddedAt time.Time
}

func newEventIndex() eventIndex {
	return eventIndex{changes: map[types.UID]int{}, claims: map[types.NamespacedName]*event{}}
}

func (x *eventIndex) note(object *Object) {
	e, isEvent := object.Object.(*event)
	if !isEvent {
		return
	}
	x.changes[e.meta.Owner]++
	claim := types.NamespacedName{Namespace: e.meta.Namespace, Name: e.claim}
	if latest := x.claims[claim]; e.claim != "" && (latest == nil || latest.Revision < e.Revision) {
		x.claims[claim] = e
	}
	if e.AddsNodes() {
		// An event's time is up to its writer, and one in the future would never lapse.
		x.nodesAddedAt = diagnose.Latest(x.nodesAddedAt, diagnose.Earliest(e.Time, time.Now()))
	}
}

// EventsOf returns the events of an object that have been read, oldest first.
func (v *Inventory) EventsOf(uid types.UID) []judge.Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.eventsOf(uid)
}

// EventsOfClaim does the same for a PersistentVolumeClaim.
func (v *Inventory) EventsOfClaim(namespace, name string) []judge.Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	if latest := v.events.claims[types.NamespacedName{Namespace: namespace, Name: name}]; latest != nil {
		return v.eventsOf(latest.meta.Owner)
	}
	return nil
}

func (v *Inventory) eventsOf(uid types.UID) []judge.Event {
	var listed []observe.ListedEvent
	for _, object := range v.owned[uid] {
		if e, isEvent := object.Object.(*event); isEvent {
			listed = append(listed, e.ListedEvent)
		}
	}
	return observe.OldestFirst(listed)
}
