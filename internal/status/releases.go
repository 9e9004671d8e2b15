package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
)

// History is an app's history, and what its process types run now.
type History struct {
	*history.History
	Live map[string]history.Template
}

// Entry returns that of a version, or ErrNoRelease.
func (h History) Entry(version string) (*history.Entry, error) {
	if entry := h.Find(version); entry != nil {
		return entry, nil
	}
	if len(h.Entries) == 0 {
		return nil, fmt.Errorf("%w: the app's history is empty", ErrNoRelease)
	}
	return nil, fmt.Errorf("%w: the history has %s", ErrNoRelease, strings.Join(h.Versions(), ", "))
}

// Live returns, from the cache alone, what each of an app's process types is to run.
func (r *Reader) Live(namespace string) map[string]history.Template {
	return appcache.Templates(r.cache, namespace, r.cache.Deployments(appcache.ProcessType(namespace, "")))
}

// History reads an app's history. The error of one that is damaged is history.ErrUnreadable.
func (r *Reader) History(ctx context.Context, namespace string) (History, error) {
	h := History{&history.History{}, r.Live(namespace)}
	secret, err := r.secret(ctx, namespace, history.SecretName)
	if secret != nil {
		// A large history takes many times its size to decode, so callers who ask at the same time share that.
		var decoded any
		if decoded, err, _ = r.decoding.Do(namespace+"/"+secret.ResourceVersion, func() (any, error) { return history.Decode(secret) }); err == nil {
			h.History = decoded.(*history.History)
		}
	}
	return h, err
}

// Diff compares a release of the history with another or, if from is "", with the one before it.
func (r *Reader) Diff(ctx context.Context, namespace, from, to string) (diff.Diff, error) {
	h, err := r.History(ctx, namespace)
	if err != nil {
		return diff.Diff{}, err
	}
	later, err := h.Entry(to)
	if err != nil {
		return diff.Diff{}, err
	}
	earlier := h.Before(later)
	if from != "" {
		if earlier, err = h.Entry(from); err != nil {
			return diff.Diff{}, err
		}
	}
	var before history.Values
	if earlier != nil {
		if before, err = r.valuesOf(ctx, earlier); err != nil {
			return diff.Diff{}, err
		}
	}
	after, err := r.valuesOf(ctx, later)
	return h.Compare(earlier, later, before, after), err
}

// valuesOf fails as ErrValuesLost if the entry's env Secret lacks one that its pods get.
func (r *Reader) valuesOf(ctx context.Context, entry *history.Entry) (history.Values, error) {
	if len(entry.Release.Envs) == 0 {
		return entry.ValuesIn(nil), nil
	}
	name := manifest.EnvSecretName(entry.Release.Namespace, entry.Release.Version)
	secret, err := r.secret(ctx, entry.Release.Namespace, name)
	var values history.Values
	if secret != nil {
		values = entry.ValuesIn(secret.Data)
	}
	if err == nil && len(values.All) < len(entry.Release.Envs) {
		err = fmt.Errorf("%w: Secret %s, which holds those of %s, is gone or lacks one", ErrValuesLost, name, entry.Release.Version)
	}
	return values, err
}

// ConfigNames returns the names in an app's config, in order. The error of one that is damaged is config.ErrUnreadable.
func (r *Reader) ConfigNames(ctx context.Context, namespace string) ([]string, error) {
	secret, err := r.secret(ctx, namespace, config.SecretName)
	if secret == nil {
		return nil, err
	}
	values, err := config.Decode(secret)
	return slices.Sorted(maps.Keys(values)), err
}

// secret returns nil for one that does not exist.
func (r *Reader) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	switch secret, err := r.client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, ReadError(err)
	default:
		return secret, nil
	}
}
