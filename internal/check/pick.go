package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// pick returns the objects to judge as they are now, in the order of a report.
func (s *selection) pick(ctx context.Context) []subject {
	picked := map[key]subject{}
	for _, w := range s.wants {
		if !s.canJudge(ctx, w.kind, w.namespace) {
			continue
		}
		if w.name != "" {
			if object := s.Get(w.kind, w.namespace, w.name); object == nil || s.matches(object) {
				at := key{w.kind, w.namespace, w.name}
				picked[at] = subject{key: at, object: object, named: true, expires: w.expires}
			}
			continue
		}
		for _, object := range s.listedApart(ctx, w) {
			at := key{w.kind, object.Metadata().Namespace, object.Metadata().Name}
			if earlier, has := picked[at]; s.matches(object) && (!has || earlier.implied) {
				picked[at] = subject{key: at, object: object, implied: w.implied}
			}
		}
	}
	return slices.SortedFunc(maps.Values(picked), func(a, b subject) int { return s.inOrder(a.key, b.key) })
}

// sorted returns items in that order.
func (s *selection) sorted(byKey map[key]Item) (items []Item) {
	for _, at := range slices.SortedFunc(maps.Keys(byKey), s.inOrder) {
		items = append(items, byKey[at])
	}
	return items
}

func (s *selection) inOrder(a, b key) int {
	if order := cmp.Compare(a.namespace, b.namespace); order != 0 || a.kind == b.kind {
		return cmp.Or(order, cmp.Compare(a.name, b.name))
	}
	rank := func(kind *inventory.Kind) int {
		if kind.IsWorkload {
			return slices.Index(s.Workloads, kind) - len(s.Workloads)
		}
		if at := slices.Index(s.Podless, kind); at >= 0 {
			return at
		}
		return len(s.Podless)
	}
	return cmp.Or(cmp.Compare(rank(a.kind), rank(b.kind)), cmp.Compare(a.kind.Name, b.kind.Name), cmp.Compare(a.kind.Resource.Group, b.kind.Resource.Group))
}

// matches goes by an object's labels, and by those of its pods where it lacks one.
func (s *selection) matches(object *inventory.Object) bool {
	if s.selector.Empty() {
		return true
	}
	w, _ := object.Object.(kinds.Workload)
	return s.selector.Matches(labels.Merge(w.PodLabels, object.Labels))
}

// lacksOwner reports whether an object's owner would stand for it, but is not there. Either the watch has yet to bring the owner, or the
// garbage collector is about to remove the object. A pod that it has deleted stands for itself, since that may not go.
func (s *selection) lacksOwner(ctx context.Context, object *inventory.Object, w want) bool {
	if pod, isPod := object.Object.(kinds.Workload).Object.(*snapshot.Pod); isPod && pod.Object.DeletionTimestamp != nil {
		return false
	}
	return object.OwnerKind != nil && s.OwnerOf(object) == nil && s.standsFor(object.OwnerKind, w) && s.Load(ctx, object.OwnerKind, w.namespace) == nil
}

// firstWithoutOwner returns an object that pick leaves out for that reason, or nil.
func (s *selection) firstWithoutOwner(ctx context.Context) *key {
	for _, w := range s.wants {
		if w.name != "" || !w.kind.IsWorkload {
			continue
		}
		for _, object := range s.List(w.kind, w.namespace) {
			if s.lacksOwner(ctx, object, w) {
				return &key{w.kind, object.Metadata().Namespace, object.Metadata().Name}
			}
		}
	}
	return nil
}

// listedApart returns a kind's objects, without those for which their owner stands and those that say nothing of the present.
func (s *selection) listedApart(ctx context.Context, w want) []*inventory.Object {
	objects := s.List(w.kind, w.namespace)
	if !w.kind.IsWorkload {
		return objects
	}
	latestRun := map[types.UID]time.Time{}
	for _, object := range objects {
		if run, owner := object.Object.(kinds.Workload).Run, object.Metadata().Owner; run != nil && !run.EndedAt.IsZero() {
			latestRun[owner] = diagnose.Latest(latestRun[owner], run.CreatedAt)
		}
	}
	return slices.DeleteFunc(objects, func(object *inventory.Object) bool {
		meta, workload := object.Metadata(), object.Object.(kinds.Workload)
		if owner := s.OwnerOf(object); owner != nil && owner.Kind.IsWorkload && s.standsFor(owner.Kind, w) {
			return true
		}
		if workload.Deleting || s.lacksOwner(ctx, object, w) {
			return true
		}
		switch kept := workload.Object.(type) {
		case *snapshot.ReplicaSet:
			return meta.Owner != "" && !kept.Active()
		case *snapshot.Pod:
			// A controller replaces its pod that is going, and a ReplicaSet one that has failed.
			isGoing := kept.Object.DeletionTimestamp != nil && time.Now().Before(diagnose.StuckAt(kept.Object))
			return meta.Owner != "" && isGoing || kept.Replicated && kept.Object.Status.Phase == corev1.PodFailed
		}
		run := workload.Run
		return run != nil && run.OfCronJob && !run.EndedAt.IsZero() && run.CreatedAt.Before(latestRun[meta.Owner])
	})
}
