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
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// reachTimeout is how long the API server gets to show that it is there.
const reachTimeout = 15 * time.Second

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

// trimPod takes none of a pod's containers for the app's.
func trimPod(pod *corev1.Pod) *snapshot.Pod { return snapshot.TrimPod(pod, "") }

// read lists owners first, so that what they have made by then is in the lists that follow.
func (c *Cluster) read(ctx context.Context, target Target, unseen *unseen) (all objects, err error) {
	if err := c.reach(ctx, reachTimeout); err != nil {
		return all, err
	}
	if all.workloads, err = c.readOwners(ctx, target, unseen); err != nil {
		return all, err
	}
	if slices.ContainsFunc(all.workloads, func(w workload) bool { return w.kind == Deployment }) {
		if all.replicaSets, err = list(ctx, c, target.Namespace, appsv1.SchemeGroupVersion.WithResource("replicasets"), snapshot.TrimReplicaSet); err != nil {
			return all, readError(ctx, "ReplicaSets", err)
		}
	}
	all.pods, err = list(ctx, c, target.Namespace, corev1.SchemeGroupVersion.WithResource("pods"), trimPod)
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
func list[O runtime.Object, T any](ctx context.Context, c *Cluster, namespace string, resource schema.GroupVersionResource, trim func(O) T) (items []T, err error) {
	client, err := c.clientOf(resource.GroupVersion())
	if err != nil {
		return nil, err
	}
	pages := pager.New(cache.NewListWatchFromClient(client, resource.Resource, namespace, fields.Everything()).ListWithContext)
	pages.PageBufferSize = 0
	err = pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		items = append(items, trim(object.(O)))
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
