package inventory

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Source shows one workload with all that it has made, from look to look. It is for one goroutine.
type Source struct {
	inventory *Inventory
	changed   chan struct{}
	// root is the last version of the workload, even if it is gone. The inventory's lock guards both.
	root *Object
	gone bool
	// shown are the pods of the last snapshot.
	shown map[types.UID]shownPod
}

// shownPod is a pod with its events, and what that was made from.
type shownPod struct {
	*snapshot.Pod
	from   *Object
	events int
}

// Snapshot returns a workload with all that it has made, for one look.
func (v *Inventory) Snapshot(workload *Object) snapshot.Snapshot {
	return (&Source{inventory: v, root: workload}).Snapshot()
}

// Open returns the source of a workload. It can have only one at a time, so close it when done.
func (v *Inventory) Open(workload *Object) *Source {
	v.mu.Lock()
	defer v.mu.Unlock()
	uid := workload.Metadata().UID
	s := &Source{inventory: v, changed: make(chan struct{}, 1), root: workload, gone: v.objects[uid] == nil}
	if v.sources[uid] = s; !s.gone {
		s.root = v.objects[uid]
	}
	return s
}

// Close ends the source.
func (s *Source) Close() {
	s.inventory.mu.Lock()
	defer s.inventory.mu.Unlock()
	delete(s.inventory.sources, s.root.Metadata().UID)
}

// Changed yields when Snapshot has something new.
func (s *Source) Changed() <-chan struct{} { return s.changed }

// Rewind makes the next Snapshot report all pods as changed, as a new wait needs.
func (s *Source) Rewind() { s.shown = nil }

// Snapshot returns the objects as they are known now. A workload that is gone is in it as one that is being deleted.
func (s *Source) Snapshot() snapshot.Snapshot {
	v, objects, before := s.inventory, snapshot.Of(), s.shown
	s.shown = make(map[types.UID]shownPod, len(before))
	v.mu.Lock()
	defer v.mu.Unlock()
	select {
	case <-s.changed:
	default:
	}

	var changed []types.UID
	addPod := func(object *Object) {
		pod := object.Object.(kinds.Workload).Object.(*snapshot.Pod)
		shown, events := before[pod.UID], v.events.changes[pod.UID]
		if shown.from != object || shown.events != events {
			shown, changed = shownPod{pod.WithEvents(v.eventsOf(pod.UID)), object, events}, append(changed, pod.UID)
		}
		s.shown[pod.UID], objects.Pods[pod.UID] = shown, shown.Pod
	}
	var addOwned func(owner *Object)
	addOwned = func(owner *Object) {
		for _, object := range v.owned[owner.Metadata().UID] {
			switch object.Kind {
			case v.Pods:
				addPod(object)
			case owner.Kind.Makes:
				object.Object.(kinds.Workload).AddTo(&objects)
				addOwned(object)
			}
		}
	}
	root := s.root.Object.(kinds.Workload)
	root.Deleting = root.Deleting || s.gone
	if root.AddTo(&objects); s.root.Kind == v.Pods {
		addPod(s.root)
	} else {
		addOwned(s.root)
	}
	for uid := range before {
		if objects.Pods[uid] == nil {
			changed = append(changed, uid)
		}
	}
	objects.Changed, objects.NodesAddedAt = changed, v.events.nodesAddedAt
	objects.Recovered, objects.OutageEnded = v.link.Recovered(), v.link.Recovered()
	return objects
}
