package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/pager"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

const (
	// reachTimeout is how long the API server gets to show that it is there.
	reachTimeout = 15 * time.Second
	pageTimeout  = time.Minute
)

// workload is one object to check.
type workload struct {
	kind Kind
	kinds.Workload
}

// objects are all that one look reads, but for events and logs.
type objects struct {
	// workloads are those of all kinds but pods.
	workloads   []workload
	replicaSets []*snapshot.ReplicaSet
	pods        []*snapshot.Pod
}

// read lists owners first, so that what they have made by then is in the lists that follow.
func (c *Cluster) read(ctx context.Context, target Target, unseen *unseen) (all objects, err error) {
	if err := c.reach(ctx, reachTimeout); err != nil {
		return all, err
	}
	if all.workloads, err = c.readOwners(ctx, target, unseen); err != nil {
		return all, err
	}
	if slices.ContainsFunc(all.workloads, func(w workload) bool { return w.kind == Deployment }) {
		trim := func(rs runtime.Object) *snapshot.ReplicaSet { return snapshot.TrimReplicaSet(rs.(*appsv1.ReplicaSet)) }
		if all.replicaSets, err = list(ctx, c, target.Namespace, appsv1.SchemeGroupVersion.WithResource("replicasets"), trim); err != nil {
			return all, readError(ctx, "ReplicaSets", err)
		}
	}
	trim := func(pod runtime.Object) *snapshot.Pod { return snapshot.TrimPod(pod.(*corev1.Pod), "") }
	all.pods, err = list(ctx, c, target.Namespace, corev1.SchemeGroupVersion.WithResource("pods"), trim)
	return all, readError(ctx, "pods", err)
}

// readOwners lists the kinds that a target needs, but for pods, at the same time.
func (c *Cluster) readOwners(ctx context.Context, target Target, unseen *unseen) ([]workload, error) {
	// Which pods are bare is known only with all other kinds.
	needsAll := target.Kind == "" || target.Kind == Pod && target.Name == ""
	var reads errgroup.Group
	byKind := make([][]workload, len(kinds.All()))
	for i, kind := range kinds.All() {
		name := Kind(kind.Name)
		if name == Pod || name != target.Kind && !needsAll {
			continue
		}
		reads.Go(func() (err error) {
			byKind[i], err = list(ctx, c, target.Namespace, kind.Resource, func(o runtime.Object) workload { return workload{name, kind.Adapt(o)} })
			if apierrors.IsForbidden(err) && name != target.Kind {
				unseen.add(fmt.Sprintf("you may not list %ss, so their pods are shown one by one", name))
				return nil
			}
			return readError(ctx, kind.Name+"s", err)
		})
	}
	err := reads.Wait()
	return slices.Concat(byKind...), err
}

// list reads a resource page by page, and keeps only what trim makes of each object.
func list[T any](ctx context.Context, c *Cluster, namespace string, resource schema.GroupVersionResource, trim func(runtime.Object) T) (items []T, err error) {
	prefix := "/apis"
	if resource.Group == "" {
		prefix = "/api"
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// The client of any group decodes the objects of all.
		return c.client.CoreV1().RESTClient().Get().AbsPath(prefix, resource.Group, resource.Version).
			NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).
			VersionedParams(&options, scheme.ParameterCodec).Timeout(pageTimeout).Do(ctx).Get()
	})
	pages.PageBufferSize = 0
	err = pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		items = append(items, trim(object))
		return nil
	})
	return items, err
}

// reach keeps an address at which nothing answers from costing a whole list's time limit.
func (c *Cluster) reach(ctx context.Context, within time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	if err := c.client.Discovery().RESTClient().Get().AbsPath("/version").Do(limited).Error(); kube.IsTransient(err) {
		return readError(ctx, "", err)
	}
	return nil
}
