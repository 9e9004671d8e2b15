package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// annotationMadeByRelease marks an env Secret that a release has created. A release removes no other.
const annotationMadeByRelease = "podsvc.io/made-by-release"

func envOf(release spec.Release) spec.Workload {
	return spec.Workload{Namespace: release.Namespace, Version: release.Version, Envs: release.Envs}
}

// WriteEnv writes a release's env Secret, for all its process types.
func (a App) WriteEnv(ctx context.Context, release spec.Release) (env EnvSecret, err error) {
	err = a.retry.do(ctx, func(ctx context.Context) error {
		return a.writer.withEnvSecret(ctx, envOf(release), envWrite{byRelease: true}, func(written EnvSecret) error {
			env = written
			return nil
		})
	})
	return env, err
}

// CheckEnv returns the cause for which WriteEnv would fail, without writing.
func (a App) CheckEnv(ctx context.Context, release spec.Release) error {
	return a.retry.do(ctx, func(ctx context.Context) error {
		err := a.writer.withEnvSecret(ctx, envOf(release), envWrite{byRelease: true, dryRun: true}, func(EnvSecret) error { return nil })
		return a.writer.ignoreFullQuota(err)
	})
}

// RequireEnv returns ConfigMissing unless an earlier release's env Secret still has all its variables.
func (a App) RequireEnv(ctx context.Context, release spec.Release) error {
	if len(release.Envs) == 0 {
		return nil
	}
	name := manifest.EnvSecretName(release.Namespace, release.Version)
	missing := &diagnose.Cause{Reason: diagnose.ConfigMissing, Hint: "That Secret is the only copy of the values. Send the release again, with its envs."}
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
	w := a.writer
	err = a.retry.do(ctx, func(ctx context.Context) (err error) {
		left, err = w.removeReleaseEnv(ctx, version, func(secret *corev1.Secret) (bool, error) {
			if onlyIfOwn && !w.stamped(&secret.ObjectMeta) {
				return true, nil
			}
			user, err := w.findUser(ctx, metav1.ListOptions{}, metav1.ListOptions{}, func(pod *corev1.PodSpec) bool { return usesSecret(pod, secret.Name) })
			return user != "", err
		})
		return err
	})
	return left || err != nil, err
}

func (w Writer) removeReleaseEnv(ctx context.Context, version string, spare func(*corev1.Secret) (bool, error)) (left bool, err error) {
	name := manifest.EnvSecretName(w.namespace, version)
	defer w.cluster.envLocks.lock(w.namespace + "/" + name)()
	secret, err := w.secrets().Get(ctx, name, metav1.GetOptions{})
	if err != nil || secret.Annotations[annotationMadeByRelease] == "" {
		return false, secretFailed("get", name, ignoreGone(err))
	}
	if spared, err := spare(secret); spared || err != nil {
		return true, err
	}
	return false, secretFailed("delete", name, ignoreGone(w.secrets().Delete(ctx, name, deleteOptions(secret.UID))))
}

// fixedEnv is what the history says of a version's env.
type fixedEnv struct {
	inHistory bool
	// unreadable is why the history could not say.
	unreadable error
}

// readFixedEnv returns a ReleaseConflict if the request's version is in the history without one of its variables.
// A variable of that release which the Secret has lost may be put back.
func (w Writer) readFixedEnv(ctx context.Context, request spec.Workload) (fixedEnv, error) {
	h, _, err := w.readHistory(ctx)
	if diagnose.HasReason(err, diagnose.HistoryUnreadable) {
		return fixedEnv{unreadable: err}, nil
	}
	if err != nil || h.Find(request.Version) == nil {
		return fixedEnv{}, err
	}
	fixed := h.Find(request.Version).Release.Envs
	for _, name := range slices.Sorted(maps.Keys(request.Envs)) {
		if _, known := fixed[name]; !known {
			return fixedEnv{}, Conflict(request.Version, "no value for "+name)
		}
	}
	return fixedEnv{inHistory: true}, nil
}

// refuseChange returns why a variable's value must stay, if live is or may be the only copy of a release's env.
func (f fixedEnv) refuseChange(version string, live *corev1.Secret, variable string) error {
	switch {
	case f.inHistory:
		return Conflict(version, "another value for "+variable)
	case live.Annotations[annotationMadeByRelease] != "":
		return f.unreadable
	default:
		return nil
	}
}

// Conflict is the cause for other content under a version that is in the history. difference says what that version has.
func Conflict(version, difference string) *diagnose.Cause {
	return &diagnose.Cause{
		Reason: diagnose.ReleaseConflict, Message: fmt.Sprintf("release %s is in the history with %s, and cannot be changed", version, difference),
		Hint: "Give the change a new version.",
	}
}
