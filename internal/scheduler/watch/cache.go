package watch

import (
	"context"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// Cache is the one copy of the apps' objects that all jobs and readers share.
type Cache struct {
	client   kubernetes.Interface
	heritage string
	scopes   []string
	synced   chan struct{}

	mu       sync.RWMutex
	shelves  map[string]*shelf
	unsynced int
	strays   strays
}

// NewCache returns a cache of the objects that carry the heritage label, in the
// given namespaces or, if there are none, in all.
func NewCache(client kubernetes.Interface, heritage string, namespaces []string) *Cache {
	scopes := slices.Compact(slices.Sorted(slices.Values(namespaces)))
	if len(scopes) == 0 {
		scopes = []string{metav1.NamespaceAll}
	}
	return &Cache{
		client: client, heritage: heritage, scopes: scopes, synced: make(chan struct{}),
		shelves: map[string]*shelf{}, unsynced: len(scopes) * int(kinds),
	}
}

// Run keeps the cache current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var informers sync.WaitGroup
	for _, scope := range c.scopes {
		informers.Go(func() { feed(c, scope, podKind, c.pods(scope, Selector{})).Run(ctx) })
		informers.Go(func() { feed(c, scope, deploymentKind, c.deployments(scope)).Run(ctx) })
		informers.Go(func() { feed(c, scope, replicaSetKind, c.replicaSets(scope, Selector{})).Run(ctx) })
	}
	informers.Wait()
}

// Synced is closed once the cache has listed everything.
func (c *Cache) Synced() <-chan struct{} { return c.synced }

// Pods returns a namespace's pods that match the selector, sorted by name.
func (c *Cache) Pods(namespace string, selector labels.Selector) []*Pod {
	required := map[string]string{}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact {
			required[requirement.Key()] = value
		}
	}
	var pods []*Pod
	c.mu.RLock()
	for o := range c.shelves[namespace].matching(Selector{Labels: required}.pairs()) {
		if pod, ok := o.(*Pod); ok && selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	c.mu.RUnlock()
	slices.SortFunc(pods, func(a, b *Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// Pod returns a pod, or nil.
func (c *Cache) Pod(namespace, name string) *Pod {
	c.mu.RLock()
	defer c.mu.RUnlock()
	pod, _ := c.shelves[namespace].get(podKind, name).(*Pod)
	return pod
}

// Deployment returns a Deployment, or nil.
func (c *Cache) Deployment(namespace, name string) *Deployment {
	c.mu.RLock()
	defer c.mu.RUnlock()
	deployment, _ := c.shelves[namespace].get(deploymentKind, name).(*Deployment)
	return deployment
}

// Gated returns the pods, of all namespaces, that wait behind a scheduling gate.
func (c *Cache) Gated() []*Pod {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var pods []*Pod
	for _, shelf := range c.shelves {
		for _, o := range shelf.objects {
			if pod, ok := o.(*Pod); ok && len(pod.Object.Spec.SchedulingGates) > 0 {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// LabelSelector returns, in Kubernetes' syntax, the labels and podsvc's heritage.
func (c *Cache) LabelSelector(match map[string]string) string {
	own := manifest.LabelHeritage + "=" + c.heritage
	if len(match) == 0 {
		return own
	}
	return own + "," + labels.Set(match).String()
}

func (c *Cache) pods(namespace string, s Selector) kube.Informer[*corev1.PodList, *corev1.Pod, object] {
	informer := kube.Informer[*corev1.PodList, *corev1.Pod, object]{
		Name: "pods", Client: c.client.CoreV1().Pods(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(pod *corev1.Pod, _ bool) (object, bool) { return podOf(pod), true },
	}
	if s.Pod != "" {
		informer.Fields = "metadata.name=" + s.Pod
	}
	return informer
}

func (c *Cache) deployments(namespace string) kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, object] {
	return kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, object]{
		Name: "deployments", Client: c.client.AppsV1().Deployments(namespace), Labels: c.LabelSelector(nil),
		Trim: func(d *appsv1.Deployment, _ bool) (object, bool) { return deploymentOf(d), true },
	}
}

func (c *Cache) replicaSets(namespace string, s Selector) kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, object] {
	return kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, object]{
		Name: "replicasets", Client: c.client.AppsV1().ReplicaSets(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(rs *appsv1.ReplicaSet, _ bool) (object, bool) { return replicaSetOf(rs), true },
	}
}

// feed points an informer at the cache.
func feed[L, O runtime.Object](c *Cache, scope string, k kind, informer kube.Informer[L, O, object]) kube.Informer[L, O, object] {
	listed := sync.OnceFunc(func() {
		if c.unsynced--; c.unsynced == 0 {
			close(c.synced)
		}
	})
	informer.Replace = func(objects []object, _ uint64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.replace(scope, k, objects)
		listed()
	}
	informer.Put = func(o object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.put(o)
	}
	informer.Drop = func(o object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drop(o.meta())
	}
	return informer
}

func (c *Cache) put(o object) {
	m := o.meta()
	shelf := c.shelf(m.Namespace)
	old := shelf.get(m.kind, m.Name)
	same := old != nil && old.meta().UID == m.UID
	if same && old.meta().Revision == m.Revision {
		return
	}
	if pod, ok := o.(*Pod); ok && same {
		pod.Events = old.(*Pod).Events
	} else if ok {
		pod.Events = c.strays.claim(m.UID)
	}
	shelf.swap(old, o)
}

func (c *Cache) drop(m *Meta) {
	if old := c.shelves[m.Namespace].get(m.kind, m.Name); old != nil {
		c.shelves[m.Namespace].swap(old, nil)
		c.tidy(m.Namespace)
	}
}

func (c *Cache) replace(scope string, k kind, objects []object) {
	listed := make(map[[2]string]bool, len(objects))
	for _, o := range objects {
		listed[[2]string{o.meta().Namespace, o.meta().Name}] = true
		c.put(o)
	}
	for namespace, shelf := range c.shelves {
		if scope != metav1.NamespaceAll && scope != namespace {
			continue
		}
		for key, o := range shelf.objects {
			if key.kind == k && !listed[[2]string{namespace, key.name}] {
				c.drop(o.meta())
			}
		}
	}
}

func (c *Cache) shelf(namespace string) *shelf {
	if c.shelves[namespace] == nil {
		c.shelves[namespace] = &shelf{objects: map[key]object{}, byLabel: map[pair]map[key]struct{}{}}
	}
	return c.shelves[namespace]
}

func (c *Cache) tidy(namespace string) {
	if shelf := c.shelves[namespace]; len(shelf.objects) == 0 && shelf.views.empty() {
		delete(c.shelves, namespace)
	}
}
