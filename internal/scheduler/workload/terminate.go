package workload

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const parallelDeletes = 8

// TerminationState is Terminate's part of the checkpoint. Its JSON is part of the record format.
type TerminationState struct {
	// Versions are those whose env Secrets go. They are saved before the objects that name them are deleted.
	Versions []string `json:"versions,omitempty"`
	// Earlier are the versions that only old ReplicaSets name. Their env Secrets go if a release has made them.
	Earlier []string `json:"earlier,omitempty"`
	// Deleted is set once all has been deleted.
	Deleted *assess.Deleted `json:"doomed,omitempty"`
}

// TerminationSelector selects the objects that a request removes.
func TerminationSelector(request spec.Terminate) watch.Selector {
	if request.Pod != "" {
		return watch.Selector{Namespace: request.Namespace, Pod: request.Pod}
	}
	return watch.ProcessType(request.Namespace, request.AppType)
}

// Terminate deletes a pod, a process type, or the app with its env Secrets and its history. It returns the pods that will go.
func (w Writer) Terminate(ctx context.Context, request spec.Terminate, state *TerminationState) (pods []*snapshot.Pod, err error) {
	view := w.cluster.Cache.Open(TerminationSelector(request))
	defer view.Close()
	err = retrier{w, request.AppType, spec.DefaultPatience()}.do(ctx, func(ctx context.Context) error {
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
		for _, version := range state.Versions {
			if err := w.deleteEnvSecret(ctx, manifest.EnvSecretName(w.namespace, version)); err != nil {
				return err
			}
		}
		if request.All {
			if err := w.deleteHistory(ctx, state.Earlier); err != nil {
				return err
			}
		}
		state.Deleted = &deleted
		return nil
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
	note := func(versions *[]string, version string) {
		if version != "" && !slices.Contains(state.Versions, version) && !slices.Contains(*versions, version) {
			*versions = append(*versions, version)
		}
	}
	for _, d := range objects.Deployments {
		note(&state.Versions, d.Version)
	}
	for _, pod := range objects.Pods {
		note(&state.Versions, pod.Labels[manifest.LabelVersion])
	}
	for _, rs := range objects.ReplicaSets {
		note(&state.Earlier, rs.Labels[manifest.LabelVersion])
	}
	slices.Sort(state.Versions)
	slices.Sort(state.Earlier)
}

// deleteEnvSecret spares a Secret whose label says that it is another platform's.
func (w Writer) deleteEnvSecret(ctx context.Context, name string) error {
	secret, err := w.secrets().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return secretFailed("get", name, ignoreGone(err))
	}
	if _, labelled := secret.Labels[manifest.LabelHeritage]; labelled && !w.cluster.Cache.Covers(secret) {
		return nil
	}
	return secretFailed("delete", name, ignoreGone(w.secrets().Delete(ctx, name, deleteOptions(secret.UID))))
}
