package observe

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// AwaitContainer returns the state of a pod's container once it is as wanted, or no state once ctx has ended.
func (c *Cache) AwaitContainer(ctx context.Context, namespace string, ref snapshot.PodRef, wanted func(corev1.ContainerState) bool) corev1.ContainerState {
	view := c.Open(Selector{Namespace: namespace, Pod: ref.Name})
	defer view.Close()
	for {
		if cached := view.Sync().Pods[ref.UID]; cached != nil && wanted(ref.State(cached.Object)) {
			return ref.State(cached.Object)
		}
		select {
		case <-view.Changed():
		case <-ctx.Done():
			return corev1.ContainerState{}
		}
	}
}
