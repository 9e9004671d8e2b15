package observe

import (
	"context"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Selector picks objects of one namespace.
type Selector struct {
	Namespace string
	// Labels must all match. Pod, if set, must be the pod's name.
	Labels map[string]string
	Pod    string
	// Workloads includes the Deployments and ReplicaSets whose pods get the labels.
	Workloads bool
}

func (s Selector) sorted() []label { return sortedLabels(s.Labels, s.Pod) }

type change struct {
	object snapshot.Object
	gone   bool
}

// View is one reader's copy of the objects that concern it. It changes only when one
// of its methods is called, never behind the reader's back. It is for one goroutine.
type View struct {
	objects snapshot.Snapshot

	cache    *Cache
	selector Selector
	wake     chan struct{}
	// listed is the revision of each kind at the last Refresh. The cache may still
	// offer changes from before it, which are ignored.
	listed [snapshot.KindCount]uint64

	mu      sync.Mutex
	pending map[types.UID]change
}

// Open returns a view, which Sync fills. Close it when done.
func (c *Cache) Open(selector Selector) *View {
	v := &View{objects: snapshot.Of(), cache: c, selector: selector, wake: make(chan struct{}, 1)}
	if !selector.Workloads {
		v.objects.Deployments, v.objects.ReplicaSets = nil, nil
	}
	wanted := selector.sorted()
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.ensureNamespace(selector.Namespace)
	cached.views.add(wanted, v)
	for o := range cached.matching(wanted) {
		v.offer(change{object: o})
	}
	return v
}

// Close ends the view.
func (v *View) Close() {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.namespaces[v.selector.Namespace].views.remove(v.selector.sorted(), v)
	v.cache.dropIfEmpty(v.selector.Namespace)
}

// Changed yields when Sync has something new.
func (v *View) Changed() <-chan struct{} { return v.wake }

// Sync takes in the cache's changes, and returns the objects. The snapshot's maps
// are the view's own, and are good until its next call.
func (v *View) Sync() snapshot.Snapshot {
	v.mu.Lock()
	pending := v.pending
	v.pending = nil
	select {
	case <-v.wake:
	default:
	}
	v.mu.Unlock()

	for _, c := range pending {
		m := c.object.Metadata()
		held := v.held(m)
		if c.gone {
			v.forget(m)
		} else if held == nil && m.Revision > v.listed[m.Kind] || held != nil && m.Revision >= held.Revision {
			v.objects.Put(c.object)
		}
	}
	current := v.objects
	current.NodesAddedAt = *v.cache.nodesAddedAt.Load()
	v.objects.Changed = nil
	return current
}

// Rewind makes the next Sync report all pods as changed, as a new wait needs.
func (v *View) Rewind() {
	v.objects.Changed = slices.AppendSeq(v.objects.Changed, maps.Keys(v.objects.Pods))
}

// WroteDeployment puts the answer to a write into the view, ahead of the cache.
func (v *View) WroteDeployment(deployment *appsv1.Deployment) {
	v.objects.Put(v.cache.trimDeployment(deployment))
}

// WrotePod does the same for a pod.
func (v *View) WrotePod(pod *corev1.Pod) { v.objects.Put(v.cache.config.TrimPod(pod)) }

// AddEvents gives one of the view's pods the events that were read live.
func (v *View) AddEvents(uid types.UID, events []judge.Event) {
	if held := v.objects.Pods[uid]; held != nil {
		v.objects.Put(held.WithEvents(events))
	}
}

// Refresh reads the view's objects live, since the cache lags writes. The next
// Sync reports what that has changed.
func (v *View) Refresh(ctx context.Context) error {
	c, s := v.cache, v.selector
	lists := [snapshot.KindCount]func(context.Context) ([]snapshot.Object, uint64, error){snapshot.PodKind: c.pods(s.Namespace, s).List}
	if s.Workloads {
		deployments := c.deployments(s.Namespace, c.workloadLabels(s.Labels))
		// A list by the selector's labels would miss a Deployment that lacks them.
		if slices.ContainsFunc(c.Deployments(s), func(d *snapshot.Deployment) bool { return d.Mislabelled }) {
			deployments = c.deployments(s.Namespace, nil)
		}
		lists[snapshot.DeploymentKind], lists[snapshot.ReplicaSetKind] = deployments.List, c.replicaSets(s.Namespace, s).List
	}
	// Owners first: what they have made by then is in the lists that follow.
	for _, k := range []snapshot.Kind{snapshot.DeploymentKind, snapshot.ReplicaSetKind, snapshot.PodKind} {
		if lists[k] == nil {
			continue
		}
		objects, revision, err := lists[k](ctx)
		if err != nil {
			return err
		}
		wanted := s.sorted()
		v.replace(k, slices.DeleteFunc(objects, func(o snapshot.Object) bool { return !hasAll(o.Metadata(), wanted) }))
		v.listed[k] = revision
	}
	return nil
}

func (v *View) replace(k snapshot.Kind, objects []snapshot.Object) {
	switch k {
	case snapshot.DeploymentKind:
		clear(v.objects.Deployments)
	case snapshot.ReplicaSetKind:
		clear(v.objects.ReplicaSets)
	default:
		for _, o := range objects {
			if held := v.objects.Pods[o.Metadata().UID]; held != nil {
				o.(*snapshot.Pod).Events = held.Events
			}
		}
		v.Rewind()
		clear(v.objects.Pods)
	}
	for _, o := range objects {
		v.objects.Put(o)
	}
}

func (v *View) held(m *snapshot.Meta) *snapshot.Meta {
	if pod := v.objects.Pods[m.UID]; pod != nil {
		return &pod.Meta
	}
	if deployment := v.objects.Deployments[m.UID]; deployment != nil {
		return &deployment.Meta
	}
	if replicaSet := v.objects.ReplicaSets[m.UID]; replicaSet != nil {
		return &replicaSet.Meta
	}
	return nil
}

func (v *View) forget(m *snapshot.Meta) {
	if m.Kind == snapshot.PodKind {
		v.objects.Changed = append(v.objects.Changed, m.UID)
	}
	delete(v.objects.Pods, m.UID)
	delete(v.objects.Deployments, m.UID)
	delete(v.objects.ReplicaSets, m.UID)
}

// offer notes a change. Only an object's newest is kept, so a busy reader holds up nothing.
func (v *View) offer(c change) {
	m := c.object.Metadata()
	if m.Kind != snapshot.PodKind && !v.selector.Workloads || m.Kind == snapshot.CronJobKind || m.Kind == snapshot.JobKind {
		return
	}
	if len(v.selector.Labels) >= maxDepth && !hasAll(m, v.selector.sorted()) {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending == nil {
		v.pending = map[types.UID]change{}
	}
	v.pending[m.UID] = c
	select {
	case v.wake <- struct{}{}:
	default:
	}
}
