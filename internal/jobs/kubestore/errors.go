package kubestore

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
)

// The causes for which a write can fail, as Store.OnFailedWrite is told them.
const (
	// CauseRefused is a quota, a missing right or an admission policy.
	CauseRefused = "refused"
	// CauseGone means that the state namespace does not exist, or is being deleted.
	CauseGone = "gone"
	// CauseUnavailable is an outage, or a fault of the API server or of etcd.
	CauseUnavailable = "unavailable"
)

// createError allows for the 409 that a ResourceQuota gives under contention,
// which does not mean that the Secret exists.
func (s *Store) createError(err error) error {
	switch {
	case kube.IsNamespaceGone(err):
		s.OnFailedWrite(CauseGone)
		return fmt.Errorf("%w: the state namespace %s does not exist or is being deleted; create it", jobs.ErrUnavailable, s.namespace)
	case apierrors.IsConflict(err):
		return s.unavailable("create", err)
	default:
		return s.writeError("create", err)
	}
}

// writeError is storeError for a write, and reports one that has failed.
func (s *Store) writeError(verb string, err error) error {
	converted := s.storeError(verb, err)
	switch {
	case !errors.Is(converted, jobs.ErrUnavailable), errors.Is(err, context.Canceled):
	case kube.IsTransient(err):
		s.OnFailedWrite(CauseUnavailable)
	default:
		s.OnFailedWrite(CauseRefused)
	}
	return converted
}

// storeError turns an error of the API server into one of those that jobs.Store promises.
func (s *Store) storeError(verb string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return jobs.ErrNotFound
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return jobs.ErrConflict
	default:
		return s.unavailable(verb, err)
	}
}

// unavailable wraps jobs.ErrUnavailable, which makes callers retry. That suits a 403
// too: once an operator has granted the right or raised the quota, the jobs go on.
func (s *Store) unavailable(verb string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: %s; podsvc needs the right to %s secrets in namespace %s, and room under any quota there",
			jobs.ErrUnavailable, kube.Terse(err), verb, s.namespace)
	}
	return fmt.Errorf("%w: %s", jobs.ErrUnavailable, kube.Terse(err))
}
