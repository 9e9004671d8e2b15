package inventory

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/kube"
)

const (
	// OutageLimit is how long a wait goes on without the API server.
	OutageLimit = 2 * time.Minute
	// firstListLimit is how long the first list of a watch is tried again.
	firstListLimit = 30 * time.Second
	// refreshInterval is the least time between two live reads of one kind, so that many workloads share each.
	refreshInterval = 500 * time.Millisecond
	pageSize        = 500
)

type feedKey struct {
	kind      *Kind
	namespace string
}

// feed brings in the objects of one kind, from one namespace or from all.
type feed struct {
	informer kube.Informer[runtime.Object, runtime.Object, *Object]
	// loaded is closed once the first list has ended, with err.
	loaded chan struct{}
	err    error
	// turn is held during a live read. It guards done, which is the number of the last that has succeeded, and refreshedAt, when the last began.
	turn        chan struct{}
	done        int
	refreshedAt time.Time

	// The inventory's lock guards the rest.
	objects map[string]map[string]*Object
	// listed is the revision of the last list, and removed has what the watch has removed. A live read and the watch may overtake each other.
	listed  uint64
	removed map[types.UID]bool
	// begun counts the live reads.
	begun int
}

func (v *Inventory) keyOf(kind *Kind, namespace string) feedKey {
	if v.everywhere || !kind.Namespaced {
		return feedKey{kind, metav1.NamespaceAll}
	}
	return feedKey{kind, namespace}
}

// Load reads a kind's objects in a namespace, unless it has been tried before. It returns the error of that first read.
func (v *Inventory) Load(ctx context.Context, kind *Kind, namespace string) error {
	key := v.keyOf(kind, namespace)
	v.mu.Lock()
	f, isKnown := v.feeds[key]
	if !isKnown {
		f = &feed{loaded: make(chan struct{}), turn: make(chan struct{}, 1), objects: map[string]map[string]*Object{}, removed: map[types.UID]bool{}}
		v.feeds[key] = f
	}
	v.mu.Unlock()
	if !isKnown {
		v.open(ctx, f, key)
	}
	select {
	case <-f.loaded:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (v *Inventory) open(ctx context.Context, f *feed, key feedKey) {
	var once sync.Once
	endLoad := func(err error) (isFirst bool) {
		once.Do(func() { f.err, isFirst = err, true; close(f.loaded) })
		return isFirst
	}
	client, err := v.collection(key.kind, key.namespace)
	if err != nil {
		endLoad(err)
		return
	}
	f.informer = kube.Informer[runtime.Object, runtime.Object, *Object]{
		Name: key.kind.Resource.Resource, Client: client, PageSize: pageSize,
		Trim: func(object runtime.Object, _ bool) (*Object, bool) {
			meta := object.(metav1.Object)
			return &Object{key.kind.adapt(object), key.kind, meta.GetLabels(), v.ownerKindOf(meta)}, true
		},
		Replace: func(objects []*Object, revision uint64) {
			v.update(func() { clear(f.removed); v.replace(f, objects, revision, func(*Object) bool { return false }) })
			endLoad(nil)
		},
		Put:  func(object *Object) { v.update(func() { v.takeChange(f, object) }) },
		Drop: func(last *Object) { v.update(func() { f.removed[last.Metadata().UID] = true; v.remove(f, last) }) },
	}
	if v.following == nil {
		objects, revision, err := f.informer.List(ctx)
		if err == nil {
			f.informer.Replace(objects, revision)
		}
		endLoad(err)
		return
	}

	watching, stop := context.WithCancel(v.following)
	giveUpAt := time.Now().Add(firstListLimit)
	f.informer.ListFailed = func(err error) {
		if (!kube.IsTransient(err) || apierrors.IsUnauthorized(err) || time.Now().After(giveUpAt)) && endLoad(err) {
			stop()
		}
	}
	v.watches.Go(func() {
		defer stop()
		f.informer.Run(watching)
	})
}

func (v *Inventory) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.heardAt = time.Now()
	change()
}

// takeChange puts in what the watch has brought, unless a live read has shown something newer.
func (v *Inventory) takeChange(f *feed, object *Object) {
	m := object.Metadata()
	if held := v.objects[m.UID]; held == nil && m.Revision > f.listed || held != nil && m.Revision > held.Metadata().Revision {
		v.put(f, object)
	}
}

// replace makes a list the feed's objects, but for those that stay as they are held.
func (v *Inventory) replace(f *feed, objects []*Object, revision uint64, stays func(held *Object) bool) {
	listed := make(map[types.UID]bool, len(objects))
	for _, object := range objects {
		m := object.Metadata()
		held := f.objects[m.Namespace][m.Name]
		isSame := held != nil && held.Metadata().UID == m.UID && held.Metadata().Revision == m.Revision
		if listed[m.UID] = true; !f.removed[m.UID] && !isSame && (held == nil || !stays(held)) {
			v.put(f, object)
		}
	}
	for _, byName := range f.objects {
		for _, held := range byName {
			if !listed[held.Metadata().UID] && !stays(held) {
				v.remove(f, held)
			}
		}
	}
	f.listed = revision
}

// Refresh reads kinds live, one after the other, since a watch lags. It leaves out those that
// have not been loaded, and waits out an outage. Those who ask at the same time share a read.
func (v *Inventory) Refresh(ctx context.Context, namespace string, kinds ...*Kind) error {
	for _, kind := range kinds {
		v.mu.Lock()
		f := v.feeds[v.keyOf(kind, namespace)]
		v.mu.Unlock()
		if f == nil || v.Load(ctx, kind, namespace) != nil {
			continue
		}
		if err := v.refresh(ctx, f); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// RefreshAll does that for all kinds that have been loaded, but for events. The pods come last.
func (v *Inventory) RefreshAll(ctx context.Context, namespace string) error {
	var loaded []*Kind
	v.mu.Lock()
	for key := range v.feeds {
		if key == v.keyOf(key.kind, namespace) && key.kind != v.Pods && key.kind != v.Events {
			loaded = append(loaded, key.kind)
		}
	}
	v.mu.Unlock()
	return v.Refresh(ctx, namespace, append(loaded, v.Pods)...)
}

func (v *Inventory) refresh(ctx context.Context, f *feed) error {
	v.mu.Lock()
	begunBefore := f.begun
	v.mu.Unlock()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.done > begunBefore {
		return nil
	}
	select {
	case <-time.After(time.Until(f.refreshedAt.Add(refreshInterval))):
	case <-ctx.Done():
	}
	v.mu.Lock()
	f.begun++
	v.mu.Unlock()
	f.refreshedAt = time.Now()
	return kube.RetryFor(ctx, OutageLimit, func(ctx context.Context) error {
		objects, revision, err := f.informer.List(ctx)
		if err == nil {
			v.update(func() {
				v.replace(f, objects, revision, func(held *Object) bool { return held.Metadata().Revision > revision })
				f.done = f.begun
			})
		}
		return err
	})
}
