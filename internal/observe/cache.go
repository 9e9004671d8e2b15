// Package observe is what a wait reads: a cache of pods and their owners, views of it that wake
// their reader at each change, and live reads beside it. One cache serves all jobs.
package observe

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// Config says which objects a cache holds, and what it keeps of them.
type Config struct {
	// Namespaces may be empty for all.
	Namespaces []string
	// Labels picks the objects.
	Labels labels.Selector
	// WorkloadLabels are the keys, if any, of the labels that tell one workload's pods from another's. Its Deployment should have them too.
	WorkloadLabels []string
	TrimPod        func(*corev1.Pod) *snapshot.Pod
	TrimDeployment func(*appsv1.Deployment) *snapshot.Deployment
	// What these two keep must have its snapshot.Kind, and the labels of its pods. It is in the cache's snapshots, and in no view.
	TrimCronJob func(*batchv1.CronJob) snapshot.Object
	TrimJob     func(*batchv1.Job) snapshot.Object
}

// Cache is one copy of the objects, which any number of readers share.
type Cache struct {
	client kubernetes.Interface
	config Config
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

// NewCache returns a cache, which Run fills.
func NewCache(client kubernetes.Interface, config Config) *Cache {
	scopes := slices.Compact(slices.Sorted(slices.Values(config.Namespaces)))
	if len(scopes) == 0 {
		scopes = []string{metav1.NamespaceAll}
	}
	c := &Cache{
		client: client, config: config, scopes: scopes, synced: make(chan struct{}),
		namespaces: map[string]*namespaceCache{}, refused: map[list]bool{}, unsynced: len(scopes) * int(snapshot.KindCount),
	}
	c.nodesAddedAt.Store(&time.Time{})
	return c
}

// Scopes returns the namespaces that are listed one by one, or else metav1.NamespaceAll.
func (c *Cache) Scopes() []string { return c.scopes }

// Run keeps the cache current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var informers sync.WaitGroup
	for _, scope := range c.scopes {
		informers.Go(func() { feed(c, scope, snapshot.PodKind, c.pods(scope, Selector{})).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.DeploymentKind, c.deployments(scope, nil)).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.ReplicaSetKind, c.replicaSets(scope, Selector{})).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.CronJobKind, c.cronJobs(scope)).Run(ctx) })
		informers.Go(func() { feed(c, scope, snapshot.JobKind, c.jobs(scope)).Run(ctx) })
	}
	informers.Wait()
}

// Synced is closed once the cache has listed everything, but for named namespaces in which it is refused.
func (c *Cache) Synced() <-chan struct{} { return c.synced }

// Covers reports whether an object has the cache's labels.
func (c *Cache) Covers(object metav1.Object) bool {
	return c.config.Labels.Matches(labels.Set(object.GetLabels()))
}

// LabelSelector returns, in Kubernetes' syntax, the cache's labels and further ones.
func (c *Cache) LabelSelector(match map[string]string) string {
	return strings.Trim(c.config.Labels.String()+","+labels.Set(match).String(), ",")
}

// Siblings selects all pods of the workload whose pods s selects. They compete for the same room.
func (c *Cache) Siblings(s Selector) labels.Selector {
	return labels.SelectorFromSet(c.workloadLabels(s.Labels))
}

func (c *Cache) workloadLabels(all map[string]string) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !slices.Contains(c.config.WorkloadLabels, key) })
	return kept
}

func (c *Cache) trimDeployment(d *appsv1.Deployment) *snapshot.Deployment {
	trimmed := c.config.TrimDeployment(d)
	trimmed.Mislabelled = !maps.Equal(c.workloadLabels(d.Labels), c.workloadLabels(d.Spec.Template.Labels))
	return trimmed
}

func (c *Cache) pods(namespace string, s Selector) kube.Informer[*corev1.PodList, *corev1.Pod, snapshot.Object] {
	informer := kube.Informer[*corev1.PodList, *corev1.Pod, snapshot.Object]{
		Name: "pods", Client: c.client.CoreV1().Pods(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(pod *corev1.Pod, _ bool) (snapshot.Object, bool) { return c.config.TrimPod(pod), true },
	}
	if s.Pod != "" {
		informer.Fields = "metadata.name=" + s.Pod
	}
	return informer
}

func (c *Cache) deployments(namespace string, match map[string]string) kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, snapshot.Object] {
	return kube.Informer[*appsv1.DeploymentList, *appsv1.Deployment, snapshot.Object]{
		Name: "deployments", Client: c.client.AppsV1().Deployments(namespace), Labels: c.LabelSelector(match),
		Trim: func(d *appsv1.Deployment, _ bool) (snapshot.Object, bool) { return c.trimDeployment(d), true },
	}
}

func (c *Cache) replicaSets(namespace string, s Selector) kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, snapshot.Object] {
	return kube.Informer[*appsv1.ReplicaSetList, *appsv1.ReplicaSet, snapshot.Object]{
		Name: "replicasets", Client: c.client.AppsV1().ReplicaSets(namespace), Labels: c.LabelSelector(s.Labels),
		Trim: func(rs *appsv1.ReplicaSet, _ bool) (snapshot.Object, bool) { return snapshot.TrimReplicaSet(rs), true },
	}
}

func (c *Cache) cronJobs(namespace string) kube.Informer[*batchv1.CronJobList, *batchv1.CronJob, snapshot.Object] {
	return kube.Informer[*batchv1.CronJobList, *batchv1.CronJob, snapshot.Object]{
		Name: "cronjobs", Client: c.client.BatchV1().CronJobs(namespace), Labels: c.LabelSelector(nil),
		Trim: func(cronJob *batchv1.CronJob, _ bool) (snapshot.Object, bool) {
			return c.config.TrimCronJob(cronJob), true
		},
	}
}

func (c *Cache) jobs(namespace string) kube.Informer[*batchv1.JobList, *batchv1.Job, snapshot.Object] {
	return kube.Informer[*batchv1.JobList, *batchv1.Job, snapshot.Object]{
		Name: "jobs", Client: c.client.BatchV1().Jobs(namespace), Labels: c.LabelSelector(nil),
		Trim: func(job *batchv1.Job, _ bool) (snapshot.Object, bool) { return c.config.TrimJob(job), true },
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
