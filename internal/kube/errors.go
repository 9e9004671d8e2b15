package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/retry"
)

// IsTransient reports whether the error of an API call says nothing about the
// request itself, so that the same call may succeed later. Such a call may
// also have taken effect already.
func IsTransient(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err != nil
	}
	switch code := status.Status().Code; code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	default:
		return code >= http.StatusInternalServerError
	}
}

// Terse describes an error by its status alone. It is for calls that send a
// Secret: validation and admission messages may quote what they were sent.
func Terse(err error) string {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err.Error()
	}
	code := int(status.Status().Code)
	return fmt.Sprintf("the API server answered %d %s", code, http.StatusText(code))
}

// IsNamespaceGone reports whether the error of a create says that its namespace is missing or being deleted.
func IsNamespaceGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// RetryFor repeats a call for as long as its error is transient, but no longer than limit.
func RetryFor(ctx context.Context, limit time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var backoff retry.Backoff
	for {
		if err := call(ctx); !IsTransient(err) || backoff.Sleep(ctx) != nil {
			return err
		}
	}
}
