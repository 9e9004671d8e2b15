package workload

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

const parallelDeletes = 8

// TerminationState is Terminate's part of the checkpoint. Its JSON is part of the record format.
type TerminationState struct {
	// Versions are those that the app was running, whose env Secrets go whoever made them.
	// They are saved before the objects that name them are deleted.
	Versions []string `json:"versions,omitempty"`
	// Deleted is set once all has been deleted.
	Deleted *assess.Deleted `json:"doomed,omitempty"`
}

// TerminationSelector selects the objects that a request removes.
func TerminationSelector(request spec.Terminate) observe.Selector {
	if request.Pod != "" {
		return observe.Selector{Namespace: request.Namespace, Pod: request.Pod}
	}
	return appcache.ProcessType(request.Namespace, request.AppType)
}

// Terminate deletes a pod, a process type, or the app with its env Secrets and its history. It returns the pods that will go.
func (w Writer) Terminate(ctx context.Context, request spec.Terminate, state *TerminationState) (pods []*snapshot.Pod, err error) {
	view := w.cluster.Cache.Open(TerminationSelector(request))
	defer view.Close()
	attempt := func(ctx context.Context) (err error) {
		// This list comes first, so that its refusal leaves the app whole.
		var secrets []secretRef
		if request.All {
			if secrets, err = w.ownSecrets(ctx); err != nil {
				return err
			}
		}
		// The cache may lack what was made a moment ago.
		if err := view.Refresh(ctx); err != nil {
			return err
		}
		objects := view.Sync()
		if request.All {
			noteVersions(objects, state)
		}
		if err := w.job.Save(ctx); err != nil {
			return err
		}
		var deleted assess.Deleted
		if pods, err = w.deleteObjects(ctx, request, objects, &deleted); err != nil {
			return err
		}
		if err := w.deleteSecrets(ctx, secrets, state.Versions); err != nil {
			return err
		}
		state.Deleted = &deleted
		return nil
	}
	err = retrier{w, request.AppType, judge.DefaultWaitLimits()}.do(ctx, func(ctx context.Context) error {
		if !request.All {
			return attempt(ctx)
		}
		return w.whileRemoving(ctx, func() error { return attempt(ctx) })
	})
	return pods, err
}

func (w Writer) deleteObjects(ctx context.Context, request spec.Terminate, objects snapshot.Snapshot, deleted *assess.Deleted) ([]*snapshot.Pod, error) {
	var deletes errgroup.Group
	deletes.SetLimit(parallelDeletes)
	for _, d := range objects.Deployments {
		deleted.Deployments = append(deleted.Deployments, d.UID)
		deletes.Go(func() error { return ignoreGone(w.deployments().Delete(ctx, d.Name, deleteOptions(d.UID))) })
	}
	var going []*snapshot.Pod
	for _, pod := range objects.Pods {
		if request.Pod != "" && pod.UID != types.UID(request.UID) {
			continue
		}
		going = append(going, pod)
		// A ReplicaSet would only replace its pod, which goes when the ReplicaSet does.
		if request.Pod != "" || !pod.Replicated {
			deleted.Pods = append(deleted.Pods, pod.UID)
			deletes.Go(func() error { return ignoreGone(w.pods().Delete(ctx, pod.Name, deleteOptions(pod.UID))) })
		}
	}
	slices.Sort(deleted.Deployments)
	slices.Sort(deleted.Pods)
	return going, deletes.Wait()
}

// noteVersions notes whose Secrets go, while the objects that say so are still there.
func noteVersions(objects snapshot.Snapshot, state *TerminationState) {
	for _, d := range objects.Deployments {
		state.Versions = append(state.Versions, d.Version)
	}
	for _, pod := range objects.Pods {
		state.Versions = append(state.Versions, pod.Labels[manifest.LabelVersion])
	}
	slices.Sort(state.Versions)
	state.Versions = slices.DeleteFunc(slices.Compact(state.Versions), func(version string) bool { return version == "" })
}
