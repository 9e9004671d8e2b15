package console

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/status"
)

// retryLimit is how long an API server that does not answer is tried. It is well within judge.ConsoleKeptFor.
const retryLimit = 30 * time.Second

// requireConsole reads the pod live, since the cache may not have it yet.
func (a *attachment) requireConsole(ctx context.Context) error {
	var live *corev1.Pod
	err := kube.RetryFor(ctx, retryLimit, func(ctx context.Context) (err error) {
		live, err = a.Client.CoreV1().Pods(a.namespace).Get(ctx, a.pod.Name, metav1.GetOptions{})
		return err
	})
	switch {
	case apierrors.IsNotFound(err), err == nil && live.UID != a.pod.UID:
		return ErrEnded
	case err != nil:
		return status.ReadError(err)
	case !judge.IsConsole(live):
		return ErrNoConsole
	}
	return nil
}

// mark shows the leader that someone is attached. A pod that is gone needs no mark.
func (a *attachment) mark(ctx context.Context) error {
	now := map[string]string{judge.AnnotationConsole: time.Now().UTC().Format(time.RFC3339Nano)}
	patch, _ := json.Marshal(map[string]any{"metadata": metav1.ObjectMeta{UID: a.pod.UID, Annotations: now}}) // It holds only strings.
	err := kube.RetryFor(ctx, retryLimit, func(ctx context.Context) error {
		_, err := a.Client.CoreV1().Pods(a.namespace).Patch(ctx, a.pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return status.ReadError(err)
}

// keepMarking renews the mark until that fails or ctx ends.
func (a *attachment) keepMarking(ctx context.Context) error {
	due := time.NewTicker(judge.ConsoleMarkInterval)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due.C:
		}
		if err := a.mark(ctx); err != nil {
			return err
		}
	}
}
