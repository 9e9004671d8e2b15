// Package status answers the reads that need no job: how apps stand, and their pods, events and logs.
package status

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/observe"
)

// Errors of the reads, beside jobs.ErrUnavailable.
var (
	ErrNoApp = errors.New("no such app")
	ErrNoPod = errors.New("no such pod")
	ErrNoLog = errors.New("the container has no such log")
	// ErrRefused means that podsvc's own account lacks a right.
	ErrRefused = errors.New("the API server refused podsvc")
)

// ReadTimeout bounds a live read that a caller is waiting for.
const ReadTimeout = 10 * time.Second

// Inspector reads the cluster, and never writes to it.
type Inspector struct {
	client   kubernetes.Interface
	cache    *observe.Cache
	changeOf func(namespace, appType string) Change
	evidence *liveEvidence
	// missing holds whether a namespace is.
	missing sharedReads[string, bool]
	counts  sharedReads[struct{}, map[assess.Health]int]
	// decoding holds the histories that are being decoded.
	decoding singleflight.Group
}

// New returns an inspector, which works once the cache has synced. changeOf returns the job that is changing a process type.
func New(client kubernetes.Interface, cache *observe.Cache, changeOf func(namespace, appType string) Change) *Inspector {
	i := &Inspector{client: client, cache: cache, changeOf: changeOf}
	i.evidence, i.missing.keepFor, i.counts.keepFor = newLiveEvidence(i), time.Second, time.Second
	return i
}

// CheckAccess returns ErrRefused, and names the rights, if podsvc's own account cannot follow a namespace's pods.
func (i *Inspector) CheckAccess(namespace string) error {
	if resources := i.cache.Refused(namespace); len(resources) > 0 {
		return fmt.Errorf("%w: its own account may not list %s in namespace %s; create the namespace if it is gone, and podsvc's Role and RoleBinding in it",
			ErrRefused, strings.Join(resources, " or "), namespace)
	}
	return nil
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
