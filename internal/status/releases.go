package status

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/appcache"
)

// Release is an entry of an app's history, and whether its process types have its version now.
type Release struct {
	*history.Entry
	Current bool
}

// Releases returns an app's history, newest first. The error of one that is damaged is history.ErrUnreadable.
func (r *Reader) Releases(ctx context.Context, namespace string) ([]Release, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	secret, err := r.client.CoreV1().Secrets(namespace).Get(ctx, history.SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, ReadError(err)
	}
	// A large history takes many times its size to decode, so callers who ask at the same time share that.
	decoded, err, _ := r.decoding.Do(namespace+"/"+secret.ResourceVersion, func() (any, error) { return history.Decode(secret) })
	if err != nil {
		return nil, err
	}
	h := decoded.(*history.History)
	versions, releases := appcache.Versions(r.cache, namespace), make([]Release, len(h.Entries))
	for n, entry := range h.Entries {
		releases[n] = Release{entry, entry.IsCurrent(versions)}
	}
	return releases, nil
}
