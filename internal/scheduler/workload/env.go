package workload

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
)

// EnvSecret is what a write needs to know of its release's env Secret. The zero value stands for one that was there before the job.
type EnvSecret struct{ madeByThisJob bool }

// envWrite says how an env Secret is written.
type envWrite struct {
	byRelease bool
	dryRun    []string
	// recorded is what the history says of its version. If it is nil, the history is read first.
	recorded *Recorded
	// overridden are the release's own values that the config overrides.
	overridden map[string]string
}

// withEnvSecret puts a request's envs into its release's Secret, and then calls write,
// which makes what uses them. The Secret is locked throughout: in between, another job
// could not see that the values are in use, and might change them.
func (w Writer) withEnvSecret(ctx context.Context, request spec.Workload, how envWrite, write func(EnvSecret) error) error {
	wanted := w.cluster.Manifest.EnvSecret(request, manifest.EnvSecretName(w.namespace, request.Version))
	if wanted == nil {
		return write(EnvSecret{})
	}
	w.stamp(&wanted.ObjectMeta)
	if how.byRelease {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, annotationMadeByRelease, "true")
	}
	if len(how.overridden) > 0 {
		wanted.Data[manifest.OverriddenKey] = spec.Encode(how.overridden)
	}
	if how.recorded == nil {
		recorded, err := w.readRecorded(ctx, request.Version)
		if err != nil {
			return err
		}
		how.recorded = &recorded
	}
	if err := how.recorded.refuseVariables(request); err != nil {
		return err
	}
	return w.withSecretLocked(ctx, wanted.Name, func() error { return w.putEnvSecret(ctx, request, how, wanted, write) })
}

func (w Writer) putEnvSecret(ctx context.Context, request spec.Workload, how envWrite, wanted *corev1.Secret, write func(EnvSecret) error) error {
	_, err := w.secrets().Create(ctx, wanted, metav1.CreateOptions{DryRun: how.dryRun})
	if err == nil {
		return write(EnvSecret{madeByThisJob: true})
	}
	if !mayExist(err) {
		return secretFailed("create", wanted.Name, err)
	}
	live, readErr := w.secrets().Get(ctx, wanted.Name, metav1.GetOptions{})
	if readErr != nil && errors.Is(afterCreate(err, readErr), err) {
		return secretFailed("create", wanted.Name, err)
	}
	if readErr != nil {
		return secretFailed("get", wanted.Name, retryIfNotFound(readErr))
	}
	if err := w.updateEnvSecret(ctx, request, how, live, wanted); err != nil {
		return err
	}
	return write(EnvSecret{madeByThisJob: w.stamped(&live.ObjectMeta)})
}

// updateEnvSecret adds wanted's values to live. It changes only values that nothing uses, of a version that is not in the history.
func (w Writer) updateEnvSecret(ctx context.Context, request spec.Workload, how envWrite, live, wanted *corev1.Secret) error {
	changed, added, keys := map[string]string{}, false, manifest.EnvKeys(request)
	if len(how.overridden) > 0 {
		keys["a variable that the config overrides"] = manifest.OverriddenKey
	}
	for name, key := range keys {
		if value, present := live.Data[key]; !present {
			added = true
		} else if !bytes.Equal(value, wanted.Data[key]) {
			changed[key] = name
		}
	}
	if len(changed) == 0 && !added {
		return nil
	}
	if len(changed) > 0 {
		if err := how.recorded.refuseChange(request.Version, live, slices.Min(slices.Collect(maps.Values(changed)))); err != nil {
			return err
		}
		if err := w.checkUnused(ctx, request.Version, live.Name, changed); err != nil {
			return err
		}
	}

	if live.Data == nil {
		live.Data = map[string][]byte{}
	}
	maps.Copy(live.Data, wanted.Data)
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&live.ObjectMeta, key, value)
	}
	_, err := w.secrets().Update(ctx, live, metav1.UpdateOptions{DryRun: how.dryRun})
	return secretFailed("update", live.Name, retryIfNotFound(err))
}

// annotationMadeByRelease marks an env Secret that a release has created. A release removes no other.
const annotationMadeByRelease = "podsvc.io/made-by-release"

// envOf returns a workload with only what a release's env Secret is made of.
func envOf(release spec.Release) spec.Workload {
	return spec.Workload{Namespace: release.Namespace, Version: release.Version, Content: spec.Content{Envs: release.Envs}}
}

// WriteEnv writes a release's env Secret, for all its process types.
func (a App) WriteEnv(ctx context.Context, release spec.Release) (env EnvSecret, err error) {
	err = a.retry.do(ctx, func(ctx context.Context) error {
		return a.writer.withEnvSecret(ctx, envOf(release), envWrite{byRelease: true, overridden: release.Overridden}, func(written EnvSecret) error {
			env = written
			return nil
		})
	})
	return env, err
}

// CheckEnv returns the failure with which WriteEnv would end, without writing.
func (a App) CheckEnv(ctx context.Context, release spec.Release, recorded Recorded) error {
	how := envWrite{byRelease: true, dryRun: []string{metav1.DryRunAll}, recorded: &recorded, overridden: release.Overridden}
	return a.retry.do(ctx, func(ctx context.Context) error {
		return a.writer.ignoreFullQuota(a.writer.withEnvSecret(ctx, envOf(release), how, func(EnvSecret) error { return nil }))
	})
}

// Values reads those of a release in the history from its env Secret.
func (a App) Values(ctx context.Context, entry *history.Entry) (history.Values, error) {
	if len(entry.Release.Envs) == 0 {
		return entry.ValuesIn(nil), nil
	}
	name := manifest.EnvSecretName(a.writer.namespace, entry.Release.Version)
	return retried(ctx, a.retry, func(ctx context.Context) (history.Values, error) {
		secret, err := a.writer.secrets().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return entry.ValuesIn(nil), secretFailed("get", name, ignoreGone(err))
		}
		return entry.ValuesIn(secret.Data), nil
	})
}

// RemoveEnv deletes a version's env Secret, if a release has made it and nothing uses it. With onlyIfOwn,
// that release must be this job. It reports whether a Secret that a release has made is left.
func (a App) RemoveEnv(ctx context.Context, version string, onlyIfOwn bool) (left bool, err error) {
	w, name := a.writer, manifest.EnvSecretName(a.writer.namespace, version)
	err = a.retry.do(ctx, func(ctx context.Context) error {
		return w.whileRemoving(ctx, func() error {
			return w.withSecretLocked(ctx, name, func() (err error) {
				left, err = w.removeIfUnused(ctx, version, name, onlyIfOwn)
				return err
			})
		})
	})
	return left || err != nil, err
}

func (w Writer) removeIfUnused(ctx context.Context, version, name string, onlyIfOwn bool) (left bool, err error) {
	secret, err := w.secrets().Get(ctx, name, metav1.GetOptions{})
	if err != nil || secret.Annotations[annotationMadeByRelease] == "" {
		return false, secretFailed("get", name, ignoreGone(err))
	}
	if onlyIfOwn && !w.stamped(&secret.ObjectMeta) || w.scheduleOf(version) != "" {
		return true, nil
	}
	user, err := w.findUser(ctx, metav1.ListOptions{}, metav1.ListOptions{}, func(pod *corev1.PodSpec) bool { return usesSecret(pod, name) })
	if user != "" || err != nil {
		return true, err
	}
	return false, secretFailed("delete", name, ignoreGone(w.secrets().Delete(ctx, name, deleteOptions(secret.UID))))
}
