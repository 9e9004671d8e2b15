// Package inventory holds what one check has read of a cluster: objects of any kind, by their names and by their
// owners. It reads each kind once for each namespace, when it is first asked for, and may then follow it with one watch.
package inventory

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Object is what is kept of one object, as its Kind says. It is never changed.
type Object struct {
	snapshot.Object
	Kind *Kind
	// Labels are its own.
	Labels map[string]string
	// OwnerKind is that of its controller, if that is one of the Catalog's Workloads.
	OwnerKind *Kind
}

// Inventory is safe for concurrent use.
type Inventory struct {
	*Connection
	// everywhere means that a kind is read in all namespaces at once.
	everywhere bool
	// following ends the watches. It is nil if there are none.
	following context.Context
	watches   sync.WaitGroup

	mu      sync.Mutex
	feeds   map[feedKey]*feed
	objects map[types.UID]*Object
	// owned has the objects by their controllers, and the events by what they are about.
	owned   map[types.UID]map[types.UID]*Object
	sources map[types.UID]*Source
	events  eventIndex
	heardAt time.Time
}

// Read returns an inventory of how things are when they are first asked for. everywhere is for a check of all namespaces.
func (c *Connection) Read(everywhere bool) *Inventory {
	return &Inventory{
		Connection: c, everywhere: everywhere, feeds: map[feedKey]*feed{}, objects: map[types.UID]*Object{},
		owned: map[types.UID]map[types.UID]*Object{}, sources: map[types.UID]*Source{}, events: newEventIndex(),
	}
}

// Follow returns one that is kept current until ctx ends, or stop is called. stop waits for the watches to end.
func (c *Connection) Follow(ctx context.Context, everywhere bool) (v *Inventory, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	v = c.Read(everywhere)
	v.following = ctx
	return v, func() { cancel(); v.watches.Wait() }
}

// HeardAt returns when a list or a watch last brought something.
func (v *Inventory) HeardAt() time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.heardAt
}

// List returns the objects of a kind that has been loaded, in one namespace or in all for "", in no order.
func (v *Inventory) List(kind *Kind, namespace string) (objects []*Object) {
	v.mu.Lock()
	defer v.mu.Unlock()
	add := func(byName map[string]*Object) {
		for _, object := range byName {
			objects = append(objects, object)
		}
	}
	switch f := v.feeds[v.keyOf(kind, namespace)]; {
	case f == nil:
	case namespace != "" && kind.Namespaced:
		add(f.objects[namespace])
	default:
		for _, byName := range f.objects {
			add(byName)
		}
	}
	return objects
}

// Get returns one of them, or nil.
func (v *Inventory) Get(kind *Kind, namespace, name string) *Object {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !kind.Namespaced {
		namespace = ""
	}
	if f := v.feeds[v.keyOf(kind, namespace)]; f != nil {
		return f.objects[namespace][name]
	}
	return nil
}

// OwnerOf returns an object's controller, or nil if it has none or that has not been read.
func (v *Inventory) OwnerOf(object *Object) *Object {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.objects[object.Metadata().Owner]
}

// put and remove need the lock.
func (v *Inventory) put(f *feed, object *Object) {
	m := object.Metadata()
	if old := f.objects[m.Namespace][m.Name]; old != nil && (old.Metadata().UID != m.UID || old.Metadata().Owner != m.Owner) {
		v.remove(f, old)
	}
	setIn(f.objects, m.Namespace, m.Name, object)
	if v.objects[m.UID] = object; m.Owner != "" {
		setIn(v.owned, m.Owner, m.UID, object)
	}
	v.events.note(object)
	v.wake(object, false)
}

func (v *Inventory) remove(f *feed, last *Object) {
	held := v.objects[last.Metadata().UID]
	if held == nil {
		return
	}
	m := held.Metadata()
	delete(f.objects[m.Namespace], m.Name)
	delete(v.objects, m.UID)
	if delete(v.owned[m.Owner], m.UID); len(v.owned[m.Owner]) == 0 {
		delete(v.owned, m.Owner)
	}
	v.wake(last, true)
}

// wake tells the sources of an object, and of its owners, that it has changed.
func (v *Inventory) wake(object *Object, gone bool) {
	const generations = 4 // An event, its pod, that one's ReplicaSet, and the Deployment.
	if source := v.sources[object.Metadata().UID]; source != nil {
		source.root, source.gone = object, gone
	}
	for range generations {
		if source := v.sources[object.Metadata().UID]; source != nil {
			select {
			case source.changed <- struct{}{}:
			default:
			}
		}
		if object = v.objects[object.Metadata().Owner]; object == nil {
			return
		}
	}
}

func setIn[A, B comparable](index map[A]map[B]*Object, a A, b B, object *Object) {
	if index[a] == nil {
		index[a] = map[B]*Object{}
	}
	index[a][b] = object
}
