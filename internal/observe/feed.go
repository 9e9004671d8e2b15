package observe

import (
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// list names the objects of one resource in one of the cache's scopes.
type list struct{ scope, resource string }

// Refused returns the resources that podsvc may not list in a namespace, so that the cache does not know them.
func (c *Cache) Refused(namespace string) (resources []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, resource := range []string{"pods", "deployments", "replicasets"} {
		if c.refused[list{namespace, resource}] {
			resources = append(resources, resource)
		}
	}
	return resources
}

// KnowsSchedules reports whether podsvc may list a namespace's CronJobs and Jobs.
func (c *Cache) KnowsSchedules(namespace string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	isRefused := func(resource string) bool {
		return c.refused[list{namespace, resource}] || c.refused[list{metav1.NamespaceAll, resource}]
	}
	return !isRefused("cronjobs") && !isRefused("jobs")
}

// feed points an informer at the cache.
func feed[L, O runtime.Object](c *Cache, scope string, k snapshot.Kind, informer kube.Informer[L, O, snapshot.Object]) kube.Informer[L, O, snapshot.Object] {
	listed := sync.OnceFunc(func() {
		c.unsynced--
		if c.unsynced == 0 {
			close(c.synced)
		}
	})
	informer.Replace = func(objects []snapshot.Object, _ uint64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.replace(scope, k, objects)
		delete(c.refused, list{scope, informer.Name})
		listed()
	}
	// One of several namespaces that is deleted, or lacks its Role, must not keep podsvc from serving the others.
	// Nor must a lack of the rights that only schedules take.
	if scope != metav1.NamespaceAll || k == snapshot.CronJobKind || k == snapshot.JobKind {
		informer.ListFailed = func(err error) {
			if !apierrors.IsForbidden(err) {
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.refused[list{scope, informer.Name}] = true
			listed()
		}
	}
	informer.Put = func(o snapshot.Object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.put(o)
	}
	informer.Drop = func(o snapshot.Object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drop(o.Metadata())
	}
	return informer
}

func (c *Cache) put(o snapshot.Object) {
	m := o.Metadata()
	cached := c.ensureNamespace(m.Namespace)
	old := cached.get(m.Kind, m.Name)
	same := old != nil && old.Metadata().UID == m.UID
	if same && old.Metadata().Revision == m.Revision {
		return
	}
	if pod, ok := o.(*snapshot.Pod); ok && same {
		pod.Events = old.(*snapshot.Pod).Events
	} else if ok {
		pod.Events = c.unmatchedEvents.ofPod(m.UID)
	}
	cached.swap(old, o)
}

func (c *Cache) drop(m *snapshot.Meta) {
	if old := c.namespaces[m.Namespace].get(m.Kind, m.Name); old != nil {
		c.namespaces[m.Namespace].swap(old, nil)
		c.dropIfEmpty(m.Namespace)
	}
}

func (c *Cache) replace(scope string, k snapshot.Kind, objects []snapshot.Object) {
	listed := make(map[[2]string]bool, len(objects))
	for _, o := range objects {
		listed[[2]string{o.Metadata().Namespace, o.Metadata().Name}] = true
		c.put(o)
	}
	for namespace, cached := range c.namespaces {
		if scope != metav1.NamespaceAll && scope != namespace {
			continue
		}
		for key, o := range cached.objects {
			if key.kind == k && !listed[[2]string{namespace, key.name}] {
				c.drop(o.Metadata())
			}
		}
	}
}
