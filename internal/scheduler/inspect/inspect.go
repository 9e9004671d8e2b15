// Package inspect answers the reads that need no job: an app's pods, their events and their logs.
package inspect

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// Errors of the reads, beside jobs.ErrUnavailable.
var (
	ErrNoPod = errors.New("no such pod")
	ErrNoLog = errors.New("the container has no such log")
	// ErrRefused means that podsvc's own account lacks a right.
	ErrRefused = errors.New("the API server refused podsvc")
)

// ReadTimeout bounds a live read that a caller is waiting for.
const ReadTimeout = 10 * time.Second

// Inspector reads the cluster, and never writes to it.
type Inspector struct {
	client kubernetes.Interface
	cache  *watch.Cache
}

// New returns an inspector, which works once the cache has synced.
func New(client kubernetes.Interface, cache *watch.Cache) *Inspector {
	return &Inspector{client: client, cache: cache}
}

// ReadError turns the error of an API call into one of this package's.
func ReadError(err error) error {
	kind := jobs.ErrUnavailable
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
