// Package status answers the reads that need no job: the status of apps, and their pods, events and logs.
package status

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/observe"
)

// Errors of the reads.
var (
	ErrNoApp       = errors.New("no such app")
	ErrNoPod       = errors.New("no such pod")
	ErrNoRelease   = errors.New("no such release")
	ErrValuesLost  = errors.New("the variables cannot be compared")
	ErrNoLog       = errors.New("the container has no such log")
	ErrUnavailable = errors.New("the Kubernetes API server is unavailable")
	// ErrRefused means that podsvc's own account lacks a right.
	ErrRefused = errors.New("the API server refused podsvc")
)

// ReadTimeout bounds a live read that a caller is waiting for.
const ReadTimeout = 10 * time.Second

// Reader reads the cluster, and never writes to it.
type Reader struct {
	client   kubernetes.Interface
	cache    *observe.Cache
	changeOf func(namespace, appType string) Change
	evidence *liveEvidence
	// missing shares the reads of whether a namespace exists, and counts those of a Census.
	missing, counts sync.Map
	// decoding holds the histories that are being decoded.
	decoding singleflight.Group
}

// NewReader returns a reader, which works once the cache has synced. changeOf returns the job that is changing a process type.
func NewReader(client kubernetes.Interface, cache *observe.Cache, changeOf func(namespace, appType string) Change) *Reader {
	return &Reader{client: client, cache: cache, changeOf: changeOf, evidence: &liveEvidence{client: client, cache: cache}}
}

// CheckAccess returns ErrRefused, and names the rights, if podsvc's own account cannot follow a namespace's pods.
func (r *Reader) CheckAccess(namespace string) error {
	if resources := r.cache.Refused(namespace); len(resources) > 0 {
		return fmt.Errorf("%w: its own account may not list %s in namespace %s; create the namespace if it is gone, and podsvc's Role and RoleBinding in it",
			ErrRefused, strings.Join(resources, " or "), namespace)
	}
	return nil
}

// ReadError turns the error of an API call into one of this package's.
func ReadError(err error) error {
	kind := ErrUnavailable
	switch {
	case apierrors.IsNotFound(err):
		kind = ErrNoPod
	case apierrors.IsBadRequest(err):
		kind = ErrNoLog
	case apierrors.IsForbidden(err):
		kind = ErrRefused
	}
	return fmt.Errorf("%w: %s", kind, err.Error())
}
