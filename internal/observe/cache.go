// Package observe holds the shared cache of the apps' pods, Deployments and
// ReplicaSets, and wakes the jobs that a change concerns.
package observe

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// Cache is the one copy of the apps' objects that all jobs and readers share.
type Cache struct {
	client   kubernetes.Interface
	heritage string
	// only, if set, is the one Deployment whose objects the cache holds, whatever their heritage.
	only   *appsv1.Deployment
	scopes []string
	synced chan struct{}

	// nodesAddedAt is when an autoscaler last said that it adds nodes, for a pod of any owner.
	nodesAddedAt atomic.Pointer[time.Time]

	mu         sync.RWMutex
	namespaces map[string]*namespaceCache
	// names are the keys of namespaces, sorted.
	names    []string
	unsynced int
	// refused holds the lists that podsvc lacks the right for.
	refused         map[list]bool
	unmatchedEvents unmatchedEvents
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
		namespaces: map[string]*namespaceCache{}, refused: map[list]bool{}, unsynced: len(scopes) * int(snapshot.KindCount),
	}
}

// NewCacheOf returns a cache of one Deployment of any maker, and of the ReplicaSets and pods that it selects.
func NewCacheOf(client kubernetes.Interface, d *appsv1.Deployment) *Cache {
	c := NewCache(client, "", []string{d.Namespace})
	c.only = d
	return c
}

// Run keeps the cache current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var informers sync.WaitGroup
	for _, scope := range c.scopes {
		informers.Go(func() { feed(c, scope, snapshot.PodKind, c.pods(scope, Selector{})).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.DeploymentKind, c.deployments(scope, nil)).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.ReplicaSetKind, c.replicaSets(scope, Selector{})).Run(ctx) })
	}
	informers.Wait()
}

// Synced is closed once the cache has listed everything, but for named namespaces in which it is refused.
func (c *Cache) Synced() <-chan struct{} { return c.synced }

// Covers reports whether an object has podsvc's heritage label, so that podsvc may see and touch it.
func (c *Cache) Covers(object metav1.Object) bool {
	return object.GetLabels()[manifest.LabelHeritage] == c.heritage
}

// LabelSelector returns, in Kubernetes' syntax, the labels and podsvc's heritage.
func (c *Cache) LabelSelector(match map[string]string) string {
	own := manifest.LabelHeritage + "=" + c.heritage
	if c.only != nil {
		own = metav1.FormatLabelSelector(c.only.Spec.Selector)
	}
	if len(match) == 0 {
		return own
	}
	return own + "," + labels.Set(match).String()
}

func (c *Cache) pods(namespace string, s Selector) kube.Informer[*corev1.PodList, *corev1.Pod, snapshot.Object] {
	informer := kube.Informer[*corev1.PodList, *corev1.Pod, snapshot.Object]{
		Name: "pods", Client: c.client.CoreV1().Pods(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(pod *corev1.Pod, _ bool) (snapshot.Object, bool) { return TrimPod(pod), true },
	}
	if c.only != nil {
		informer.Trim = func(pod *corev1.Pod, _ bool) (snapshot.Object, bool) { return snapshot.TrimPod(pod, ""), true }
	}
	if s.Pod != "" {
		informer.Fields = "metadata.name=" + s.Pod
	}
	return informer
}

func (c *Cache) deployments(namespace string, match map[string]string) kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, snapshot.Object] {
	informer := kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, snapshot.Object]{
		Name: "deployments", Client: c.client.AppsV1().Deployments(namespace), Labels: c.LabelSelector(match),
		Trim: func(d *appsv1.Deployment, _ bool) (snapshot.Object, bool) { return TrimDeployment(d), true },
	}
	if c.only != nil {
		informer.Labels, informer.Fields = "", "metadata.name="+c.only.Name
	}
	return informer
}

func (c *Cache) replicaSets(namespace string, s Selector) kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, snapshot.Object] {
	return kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, snapshot.Object]{
		Name: "replicasets", Client: c.client.AppsV1().ReplicaSets(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(rs *appsv1.ReplicaSet, _ bool) (snapshot.Object, bool) { return snapshot.TrimReplicaSet(rs), true },
	}
}

func (c *Cache) ensureNamespace(namespace string) *namespaceCache {
	if c.namespaces[namespace] == nil {
		c.namespaces[namespace] = &namespaceCache{objects: map[key]snapshot.Object{}, byLabel: map[label]map[key]struct{}{}}
		at, _ := slices.BinarySearch(c.names, namespace)
		c.names = slices.Insert(c.names, at, namespace)
	}
	return c.namespaces[namespace]
}

func (c *Cache) dropIfEmpty(namespace string) {
	if cached := c.namespaces[namespace]; len(cached.objects) == 0 && cached.views.empty() {
		delete(c.namespaces, namespace)
		at, _ := slices.BinarySearch(c.names, namespace)
		c.names = slices.Delete(c.names, at, at+1)
	}
}
