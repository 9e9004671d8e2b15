package check

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

const parallelLooks = 8

// Look says how the workloads that a target picks stand now.
func (c *Cluster) Look(ctx context.Context, target Target) (Report, error) {
	var unseen unseen
	all, err := c.read(ctx, target, &unseen)
	if err != nil {
		return Report{}, err
	}
	picked := all.pick(target)
	if len(picked) == 0 {
		return Report{Unseen: unseen.sorted()}, c.notFound(ctx, target)
	}
	events, err := observe.ListAllEvents(ctx, c.client, target.Namespace)
	unseen.noteEvents(err)
	evidence, owned := evidence{c.client, &unseen, events}, all.byWorkload()

	items := make([]Item, len(picked))
	var looks errgroup.Group
	looks.SetLimit(parallelLooks)
	for i, w := range picked {
		looks.Go(func() error {
			meta := w.Metadata()
			objects := evidence.snapshotOf(append([]snapshot.Object{w.Object}, owned[meta.UID]...))
			verdict := await.Once(ctx, assess.HealthyNow(w.Workload, assess.JobWait{}), objects, evidence)
			items[i] = newItem(w.kind, meta.Namespace, meta.Name, verdict)
			return ctx.Err()
		})
	}
	err = looks.Wait()
	return Report{Items: items, Unseen: unseen.sorted()}, err
}

// byWorkload returns the ReplicaSets and pods by the UID of their topmost owner.
func (all objects) byWorkload() map[types.UID][]snapshot.Object {
	owned, deploymentOf := map[types.UID][]snapshot.Object{}, map[types.UID]types.UID{}
	for _, rs := range all.replicaSets {
		owned[rs.Owner], deploymentOf[rs.UID] = append(owned[rs.Owner], rs), rs.Owner
	}
	for _, pod := range all.pods {
		owner := cmp.Or(deploymentOf[pod.Owner], pod.Owner)
		owned[owner] = append(owned[owner], pod)
	}
	return owned
}

// pick returns a target's workloads, in the order of a report.
func (all objects) pick(target Target) []workload {
	picked := slices.Clone(all.workloads)
	if target.Name == "" {
		picked = append(withoutEarlierRuns(picked), all.loosePods()...)
	} else {
		for _, pod := range all.pods {
			picked = append(picked, workload{Pod, kinds.Pod(pod)})
		}
	}
	picked = slices.DeleteFunc(picked, func(w workload) bool { return !target.picks(w.kind, w.Metadata().Name) })
	order := Kinds()
	slices.SortFunc(picked, func(a, b workload) int {
		return cmp.Or(cmp.Compare(a.Metadata().Namespace, b.Metadata().Namespace),
			cmp.Compare(slices.Index(order, a.kind), slices.Index(order, b.kind)), cmp.Compare(a.Metadata().Name, b.Metadata().Name))
	})
	return picked
}

// loosePods returns the bare pods, and those of controllers that are not among the workloads, such as an operator's.
func (all objects) loosePods() (loose []workload) {
	owned := all.byWorkload()
	for _, w := range all.workloads {
		delete(owned, w.Metadata().UID)
	}
	for _, objects := range owned {
		for _, object := range objects {
			pod, isPod := object.(*snapshot.Pod)
			// A ReplicaSet has replaced its pod that failed.
			if isPod && pod.Object.DeletionTimestamp == nil && (!pod.Replicated || pod.Object.Status.Phase != corev1.PodFailed) {
				loose = append(loose, workload{Pod, kinds.Pod(pod)})
			}
		}
	}
	return loose
}

// withoutEarlierRuns keeps only the latest of each CronJob's finished Jobs, which alone says how it stands.
func withoutEarlierRuns(workloads []workload) []workload {
	latest := map[types.UID]workload{}
	for _, w := range workloads {
		if w.FinishedRunAt.After(latest[w.Metadata().Owner].FinishedRunAt) {
			latest[w.Metadata().Owner] = w
		}
	}
	return slices.DeleteFunc(workloads, func(w workload) bool {
		return !w.FinishedRunAt.IsZero() && latest[w.Metadata().Owner].Metadata() != w.Metadata()
	})
}
