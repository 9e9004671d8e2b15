package workload

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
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

// Terminate deletes a pod, a process type, or the app with its env Secrets, its history and its config. It returns the pods that will go.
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
		if request.Pod == "" {
			if err := w.removeSchedules(ctx, request.AppType); err != nil {
				return err
			}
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

// RemoveDeployment deletes only that of a process type, for one that has a schedule now. It returns the UIDs of what it has deleted.
func (w Writer) RemoveDeployment(ctx context.Context, appType string) (deleted []types.UID, err error) {
	d := w.Deployment(appType, judge.DefaultWaitLimits(), nil)
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.get(ctx)
		if err != nil || !w.cluster.Cache.Covers(live) {
			return ignoreGone(err)
		}
		deleted = []types.UID{live.UID}
		return ignoreGone(w.deployments().Delete(ctx, d.Name, deleteOptions(live.UID)))
	})
	return deleted, err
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

// secretsPerPage keeps a page small, since each Secret may take a megabyte.
const secretsPerPage = 25

type secretRef struct {
	name string
	uid  types.UID
}

// ownSecrets lists the env Secrets that podsvc has made for the app, its history and its config. A run's is left out, since it goes with its pod.
func (w Writer) ownSecrets(ctx context.Context) ([]secretRef, error) {
	secrets, _, err := kube.Informer[*corev1.SecretList, *corev1.Secret, secretRef]{
		Client: w.secrets(), Labels: w.cluster.Cache.LabelSelector(map[string]string{manifest.LabelApp: w.namespace}), PageSize: secretsPerPage,
		Trim: func(secret *corev1.Secret, _ bool) (secretRef, bool) {
			isEnv := secret.Name == manifest.EnvSecretName(w.namespace, secret.Labels[manifest.LabelVersion])
			isHistory := secret.Name == history.SecretName && secret.Type == history.SecretType
			isConfig := secret.Name == config.SecretName && secret.Type == config.SecretType
			return secretRef{secret.Name, secret.UID}, isEnv && secret.Annotations[judge.AnnotationJob] != "" || isHistory || isConfig
		},
	}.List(ctx)
	return secrets, secretFailed("list", "", err)
}

// deleteSecrets deletes podsvc's own Secrets, and the env Secrets of the versions that the app was running, whoever made them.
// It spares those of a ReplicaSet that outlives the app's Deployments, and still wants pods.
func (w Writer) deleteSecrets(ctx context.Context, secrets []secretRef, versions []string) error {
	for _, version := range versions {
		name := manifest.EnvSecretName(w.namespace, version)
		if slices.ContainsFunc(secrets, func(own secretRef) bool { return own.name == name }) {
			continue
		}
		secret, err := w.secrets().Get(ctx, name, metav1.GetOptions{})
		if ignoreGone(err) != nil {
			return secretFailed("get", name, err)
		}
		// A label may say that it is another platform's.
		if err == nil && (!metav1.HasLabel(secret.ObjectMeta, manifest.LabelHeritage) || w.cluster.Cache.Covers(secret)) {
			secrets = append(secrets, secretRef{name, secret.UID})
		}
	}
	if len(secrets) == 0 {
		return nil
	}
	sets, err := w.cluster.Client.AppsV1().ReplicaSets(w.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		needs := func(rs appsv1.ReplicaSet) bool {
			goes := w.cluster.Cache.Covers(&rs) && metav1.GetControllerOf(&rs) != nil
			return !goes && wantsPods(&rs) && usesSecret(&rs.Spec.Template.Spec, secret.name)
		}
		if at := slices.IndexFunc(sets.Items, needs); at >= 0 {
			w.job.Warn(judge.SecretKept, fmt.Sprintf(
				"Secret %s stays, because ReplicaSet %s still wants pods that use it; remove that, and terminate the app again", secret.name, sets.Items[at].Name))
			continue
		}
		if err := ignoreGone(w.secrets().Delete(ctx, secret.name, deleteOptions(secret.uid))); err != nil {
			return secretFailed("delete", secret.name, err)
		}
	}
	return nil
}
