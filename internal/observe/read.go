package observe

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Namespaces returns, in order, those after a name in which the cache may hold something.
func (c *Cache) Namespaces(after string) []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	at, found := slices.BinarySearch(c.names, after)
	if found {
		at++
	}
	return slices.Clone(c.names[at:])
}

// IsEmpty reports whether the cache holds nothing of a namespace.
func (c *Cache) IsEmpty(namespace string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.namespaces[namespace] == nil || len(c.namespaces[namespace].objects) == 0
}

// Snapshot returns the objects that a selector picks, for one look. It leaves out the
// events, which only the leader has, so that it is the same on every replica.
func (c *Cache) Snapshot(selector Selector) snapshot.Snapshot {
	objects := SortedByName[snapshot.Object](c, selector)
	for i, o := range objects {
		if pod, ok := o.(*snapshot.Pod); ok {
			objects[i] = pod.WithoutEvents()
		}
	}
	return snapshot.Of(objects...)
}

// Pods returns a namespace's pods that match the selector, sorted by name.
func (c *Cache) Pods(namespace string, selector labels.Selector) []*snapshot.Pod {
	required := map[string]string{}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact {
			required[requirement.Key()] = value
		}
	}
	pods := SortedByName[*snapshot.Pod](c, Selector{Namespace: namespace, Labels: required})
	return slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !selector.Matches(labels.Set(pod.Labels)) })
}

// Pod returns a pod, or nil.
func (c *Cache) Pod(namespace, name string) *snapshot.Pod {
	c.mu.RLock()
	defer c.mu.RUnlock()
	pod, _ := c.namespaces[namespace].get(snapshot.PodKind, name).(*snapshot.Pod)
	return pod
}

// Deployment returns a Deployment, or nil.
func (c *Cache) Deployment(namespace, name string) *snapshot.Deployment {
	c.mu.RLock()
	defer c.mu.RUnlock()
	deployment, _ := c.namespaces[namespace].get(snapshot.DeploymentKind, name).(*snapshot.Deployment)
	return deployment
}

// Deployments returns those that a selector picks, sorted by name.
func (c *Cache) Deployments(selector Selector) []*snapshot.Deployment {
	return SortedByName[*snapshot.Deployment](c, selector)
}

// SortedByName returns the objects of type T that a selector picks.
func SortedByName[T snapshot.Object](c *Cache, selector Selector) (picked []T) {
	c.mu.RLock()
	for o := range c.namespaces[selector.Namespace].matching(selector.sorted()) {
		if o, ok := o.(T); ok {
			picked = append(picked, o)
		}
	}
	c.mu.RUnlock()
	slices.SortFunc(picked, func(a, b T) int { return strings.Compare(a.Metadata().Name, b.Metadata().Name) })
	return picked
}

// RunPods returns the pods, of all namespaces, that are marked as a run's or wait behind a scheduling gate. Each has its job's id.
func (c *Cache) RunPods() []*snapshot.Pod {
	return everywhere(c, func(pod *snapshot.Pod) bool { return pod.Object.Annotations[judge.AnnotationJob] != "" })
}

// PacedDeployments returns those, of all namespaces, whose pace a job has changed.
func (c *Cache) PacedDeployments() []*snapshot.Deployment {
	return everywhere(c, func(d *snapshot.Deployment) bool { return d.PaceNote != nil || d.OnHold })
}

func everywhere[T snapshot.Object](c *Cache, picks func(T) bool) (picked []T) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, cached := range c.namespaces {
		for _, o := range cached.objects {
			if o, ok := o.(T); ok && picks(o) {
				picked = append(picked, o)
			}
		}
	}
	return picked
}
