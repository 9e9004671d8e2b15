package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// annotationMadeByRelease marks an env Secret that a release has created. A release removes no other.
const annotationMadeByRelease = "podsvc.io/made-by-release"

func envOf(release spec.Release) spec.Workload {
	return spec.Workload{Namespace: release.Namespace, Version: release.Version, Content: spec.Content{Envs: release.Envs}}
}

// WriteEnv writes a release's env Secret, for all its process types.
func (a App) WriteEnv(ctx context.Context, release spec.Release) (env EnvSecret, err error) {
	err = a.retry.do(ctx, func(ctx context.Context) (err error) {
		how := envWrite{byRelease: true}
		if len(release.Envs) > 0 {
			if how.recorded, err = a.writer.lookUp(ctx, release.Version); err != nil {
				return err
			}
		}
		return a.writer.withEnvSecret(ctx, envOf(release), how, func(written EnvSecret) error {
			env = written
			return nil
		})
	})
	return env, err
}

// CheckEnv returns the cause for which WriteEnv would fail, without writing.
func (a App) CheckEnv(ctx context.Context, release spec.Release, recorded Recorded) error {
	return a.retry.do(ctx, func(ctx context.Context) error {
		err := a.writer.withEnvSecret(ctx, envOf(release), envWrite{byRelease: true, dryRun: true, recorded: recorded}, func(EnvSecret) error { return nil })
		return a.writer.ignoreFullQuota(err)
	})
}

// RequireEnv returns ConfigMissing unless an earlier release's env Secret still has all its variables.
func (a App) RequireEnv(ctx context.Context, release spec.Release) error {
	if len(release.Envs) == 0 {
		return nil
	}
	name := manifest.EnvSecretName(release.Namespace, release.Version)
	missing := &judge.Failure{Reason: judge.ConfigMissing, Hint: "That Secret is the only copy of the values. Send the release again, with its envs."}
	return a.retry.do(ctx, func(ctx context.Context) error {
		secret, err := a.writer.secrets().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			missing.Message = fmt.Sprintf("Secret %s, which holds the envs of release %s, is gone", name, release.Version)
			return missing
		}
		if err != nil {
			return secretFailed("get", name, err)
		}
		keys := manifest.EnvKeys(envOf(release))
		for _, variable := range slices.Sorted(maps.Keys(keys)) {
			if _, present := secret.Data[keys[variable]]; !present {
				missing.Message = fmt.Sprintf("Secret %s, which holds the envs of release %s, lacks %s", name, release.Version, variable)
				return missing
			}
		}
		return nil
	})
}

// RemoveEnv deletes a version's env Secret, if a release has made it and nothing uses it. With onlyIfOwn,
// that release must be this job. It reports whether a Secret that a release has made is left.
func (a App) RemoveEnv(ctx context.Context, version string, onlyIfOwn bool) (left bool, err error) {
	w, name := a.writer, manifest.EnvSecretName(a.writer.namespace, version)
	err = a.retry.do(ctx, func(ctx context.Context) error {
		return w.whileRemoving(ctx, func() error {
			return w.withSecret(ctx, name, func() (err error) {
				left, err = w.removeIfUnused(ctx, name, onlyIfOwn)
				return err
			})
		})
	})
	return left || err != nil, err
}

func (w Writer) removeIfUnused(ctx context.Context, name string, onlyIfOwn bool) (left bool, err error) {
	secret, err := w.secrets().Get(ctx, name, metav1.GetOptions{})
	if err != nil || secret.Annotations[annotationMadeByRelease] == "" {
		return false, secretFailed("get", name, ignoreGone(err))
	}
	if onlyIfOwn && !w.stamped(&secret.ObjectMeta) {
		return true, nil
	}
	user, err := w.findUser(ctx, metav1.ListOptions{}, metav1.ListOptions{}, func(pod *corev1.PodSpec) bool { return usesSecret(pod, name) })
	if user != "" || err != nil {
		return true, err
	}
	return false, secretFailed("delete", name, ignoreGone(w.secrets().Delete(ctx, name, deleteOptions(secret.UID))))
}
