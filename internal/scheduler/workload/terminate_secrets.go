package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
)

// secretsPerPage keeps a page small, since each Secret may take a megabyte.
const secretsPerPage = 25

type secretRef struct {
	name string
	uid  types.UID
}

// ownSecrets lists the env Secrets that podsvc has made for the app, and its history. A run's is left out, since it goes with its pod.
func (w Writer) ownSecrets(ctx context.Context) ([]secretRef, error) {
	secrets, _, err := kube.Informer[*corev1.SecretList, *corev1.Secret, secretRef]{
		Client: w.secrets(), Labels: w.cluster.Cache.LabelSelector(map[string]string{manifest.LabelApp: w.namespace}), PageSize: secretsPerPage,
		Trim: func(secret *corev1.Secret, _ bool) (secretRef, bool) {
			isEnv := secret.Name == manifest.EnvSecretName(w.namespace, secret.Labels[manifest.LabelVersion])
			isHistory := secret.Name == history.SecretName && secret.Type == history.SecretType
			return secretRef{secret.Name, secret.UID}, isEnv && secret.Annotations[judge.AnnotationJob] != "" || isHistory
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
