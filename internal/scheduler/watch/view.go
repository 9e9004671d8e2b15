package watch

import (
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// Selector picks objects of one namespace.
type Selector struct {
	Namespace string
	// Labels must all match. Pod, if set, must be the pod's name.
	Labels map[string]string
	Pod    string
	// Workloads includes the Deployments and ReplicaSets whose selectors have the labels.
	Workloads bool
}

func (s Selector) pairs() []pair { return sortedPairs(s.Labels, s.Pod) }

type change struct {
	object
	gone bool
}

// View is one job's copy of the objects that concern it. It changes only in
// Sync and Refresh, so a job reasons on a still picture. It is for one goroutine.
type View struct {
	Pods        map[types.UID]*Pod
	Deployments map[types.UID]*Deployment
	ReplicaSets map[types.UID]*ReplicaSet

	cache    *Cache
	selector Selector
	wake     chan struct{}
	// listed is the revision of each kind at the last Refresh. The cache may still
	// be offering older news.
	listed [kinds]uint64
	// touched holds the pods that have changed since the last Sync.
	touched []types.UID

	mu      sync.Mutex
	pending map[types.UID]change
}

// Open returns a view, which Sync fills. Close it when done.
func (c *Cache) Open(selector Selector) *View {
	v := &View{cache: c, selector: selector, wake: make(chan struct{}, 1), Pods: map[types.UID]*Pod{}}
	if selector.Workloads {
		v.Deployments, v.ReplicaSets = map[types.UID]*Deployment{}, map[types.UID]*ReplicaSet{}
	}
	pairs := selector.pairs()
	c.mu.Lock()
	defer c.mu.Unlock()
	shelf := c.shelf(selector.Namespace)
	shelf.views.add(pairs, v)
	for o := range shelf.matching(pairs) {
		v.offer(change{object: o})
	}
	return v
}

// Close ends the view.
func (v *View) Close() {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.shelves[v.selector.Namespace].views.remove(v.selector.pairs(), v)
	v.cache.tidy(v.selector.Namespace)
}

// Changed yields when Sync has something new.
func (v *View) Changed() <-chan struct{} { return v.wake }

// Sync takes in the cache's changes, and returns the UIDs of the pods that have
// come, changed or gone since it was last called. A UID may repeat.
func (v *View) Sync() []types.UID {
	v.mu.Lock()
	pending := v.pending
	v.pending = nil
	select {
	case <-v.wake:
	default:
	}
	v.mu.Unlock()

	for _, c := range pending {
		m := c.meta()
		if held := v.held(m); c.gone || held == nil && m.Revision > v.listed[m.kind] || held != nil && m.Revision >= held.Revision {
			v.apply(c)
		}
	}
	touched := v.touched
	v.touched = nil
	return touched
}

// WroteDeployment puts the answer to a write into the view, ahead of the cache.
func (v *View) WroteDeployment(deployment *appsv1.Deployment) {
	v.apply(change{object: deploymentOf(deployment)})
}

// WrotePod does the same for a pod.
func (v *View) WrotePod(pod *corev1.Pod) { v.apply(change{object: podOf(pod)}) }

// Explain gives one of the view's pods the events that were read live.
func (v *View) Explain(uid types.UID, events []diagnose.Event) {
	if held := v.Pods[uid]; held != nil {
		pod := *held
		for _, event := range events {
			if event.Explains() {
				pod.Events, _ = diagnose.Keep(pod.Events, event)
			}
		}
		v.apply(change{object: &pod})
	}
}

// Refresh reads the view's objects live, since the cache lags writes. The next
// Sync reports what that has changed.
func (v *View) Refresh(ctx context.Context) error {
	c, s := v.cache, v.selector
	lists := [kinds]func(context.Context) ([]object, uint64, error){podKind: c.pods(s.Namespace, s).List}
	if s.Workloads {
		deployments := c.deployments(s.Namespace)
		if !c.anyMislabelled(s) {
			deployments.Labels = c.LabelSelector(s.Labels)
		}
		lists[deploymentKind], lists[replicaSetKind] = deployments.List, c.replicaSets(s.Namespace, s).List
	}
	// Owners first: what they have made by then is in the lists that follow.
	for _, k := range []kind{deploymentKind, replicaSetKind, podKind} {
		if lists[k] == nil {
			continue
		}
		objects, revision, err := lists[k](ctx)
		if err != nil {
			return err
		}
		pairs := s.pairs()
		v.replace(k, slices.DeleteFunc(objects, func(o object) bool { return !o.meta().has(pairs) }))
		v.listed[k] = revision
	}
	return nil
}

// anyMislabelled reports whether a list by the selector's labels would miss a Deployment that it picks.
func (c *Cache) anyMislabelled(s Selector) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for o := range c.shelves[s.Namespace].matching(s.pairs()) {
		if d, ok := o.(*Deployment); ok && d.mislabelled {
			return true
		}
	}
	return false
}

func (v *View) replace(k kind, objects []object) {
	switch k {
	case deploymentKind:
		clear(v.Deployments)
	case replicaSetKind:
		clear(v.ReplicaSets)
	default:
		for _, o := range objects {
			if held := v.Pods[o.meta().UID]; held != nil {
				o.(*Pod).Events = held.Events
			}
		}
		for uid := range v.Pods {
			v.touched = append(v.touched, uid)
		}
		clear(v.Pods)
	}
	for _, o := range objects {
		v.apply(change{object: o})
	}
}

func (v *View) held(m *Meta) *Meta {
	if pod := v.Pods[m.UID]; pod != nil {
		return &pod.Meta
	}
	if deployment := v.Deployments[m.UID]; deployment != nil {
		return &deployment.Meta
	}
	if replicaSet := v.ReplicaSets[m.UID]; replicaSet != nil {
		return &replicaSet.Meta
	}
	return nil
}

func (v *View) apply(c change) {
	switch o := c.object.(type) {
	case *Pod:
		store(v.Pods, o, c.gone)
		v.touched = append(v.touched, o.UID)
	case *Deployment:
		store(v.Deployments, o, c.gone)
	case *ReplicaSet:
		store(v.ReplicaSets, o, c.gone)
	}
}

func store[T object](objects map[types.UID]T, o T, gone bool) {
	if gone {
		delete(objects, o.meta().UID)
	} else {
		objects[o.meta().UID] = o
	}
}

// offer notes a change. Only an object's newest is kept, so a busy job holds up nothing.
func (v *View) offer(c change) {
	if c.meta().kind != podKind && !v.selector.Workloads {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending == nil {
		v.pending = map[types.UID]change{}
	}
	v.pending[c.meta().UID] = c
	select {
	case v.wake <- struct{}{}:
	default:
	}
}
