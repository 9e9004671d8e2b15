package check

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// reachTimeout is how long the API server gets to show that it is there.
const reachTimeout = 15 * time.Second

// objects are all that one look reads, but for events and logs.
type objects struct {
	workloads   []workload
	replicaSets []*snapshot.ReplicaSet
	pods        []*snapshot.Pod
}

func list[L, O runtime.Object, T any](ctx context.Context, client kube.Collection[L], trim func(O) T) ([]T, error) {
	items, _, err := kube.Informer[L, O, T]{Client: client, Trim: func(object O, _ bool) (T, bool) { return trim(object), true }}.List(ctx)
	return items, err
}

// trimPod takes none of a pod's containers for the app's.
func trimPod(pod *corev1.Pod) *snapshot.Pod { return snapshot.TrimPod(pod, "") }

// read lists owners first, so that what they have made by then is in the lists that follow.
func (c *Cluster) read(ctx context.Context, target Target, unseen *unseen) (all objects, err error) {
	if err := c.reach(ctx, reachTimeout); err != nil {
		return all, err
	}
	namespace, apps := target.Namespace, c.client.AppsV1()
	var reads errgroup.Group
	var mu sync.Mutex
	var hasDeployments bool
	readKind := func(kind Kind, read func() ([]workload, error)) {
		// Which pods are bare is known only with all other kinds.
		if target.Kind != "" && target.Kind != kind && (target.Kind != Pod || target.Name != "") {
			return
		}
		reads.Go(func() error {
			workloads, err := read()
			if apierrors.IsForbidden(err) && target.Kind != kind {
				unseen.add(fmt.Sprintf("you may not list %ss, so their pods are shown one by one", kind))
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			all.workloads, hasDeployments = append(all.workloads, workloads...), hasDeployments || kind == Deployment && len(workloads) > 0
			return readError(ctx, string(kind)+"s", err)
		})
	}
	readKind(Deployment, func() ([]workload, error) { return list(ctx, apps.Deployments(namespace), ofDeployment) })
	readKind(StatefulSet, func() ([]workload, error) { return list(ctx, apps.StatefulSets(namespace), ofStatefulSet) })
	readKind(DaemonSet, func() ([]workload, error) { return list(ctx, apps.DaemonSets(namespace), ofDaemonSet) })
	readKind(Job, func() ([]workload, error) { return list(ctx, c.client.BatchV1().Jobs(namespace), ofJob) })
	if err := reads.Wait(); err != nil {
		return all, err
	}
	if hasDeployments {
		if all.replicaSets, err = list[*appsv1.ReplicaSetList](ctx, apps.ReplicaSets(namespace), snapshot.TrimReplicaSet); err != nil {
			return all, readError(ctx, "ReplicaSets", err)
		}
	}
	all.pods, err = list[*corev1.PodList](ctx, c.client.CoreV1().Pods(namespace), trimPod)
	return all, readError(ctx, "pods", err)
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
