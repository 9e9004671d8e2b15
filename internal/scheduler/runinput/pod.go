package runinput

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/status"
)

const (
	// retryLimit is how long an API server or a node that does not answer is tried.
	retryLimit = 30 * time.Second
	// stopGrace is the grace period, in seconds, of a command whose input has broken off. It is
	// short, because a podsvc that is shutting down cannot hold that input open for long.
	stopGrace = 2
)

// pod is a run's pod, as one sender deals with it.
type pod struct {
	client    Client
	cache     *observe.Cache
	namespace string
	ref       snapshot.PodRef
	// sender tells this sender's own claim, whose answer was lost, from another's.
	sender string
}

func (p *pod) pods() typedcorev1.PodInterface { return p.client.CoreV1().Pods(p.namespace) }

// getIfWaiting reads the pod live, and returns ErrNotWanted unless it may get this sender's input.
func (p *pod) getIfWaiting(ctx context.Context) (*corev1.Pod, error) {
	var live *corev1.Pod
	err := kube.RetryFor(ctx, retryLimit, func(ctx context.Context) (err error) {
		live, err = p.pods().Get(ctx, p.ref.Name, metav1.GetOptions{})
		return err
	})
	switch {
	case apierrors.IsNotFound(err), err == nil && live.UID != p.ref.UID:
		return nil, errEnded
	case err != nil:
		return nil, status.ReadError(err)
	case !slices.ContainsFunc(live.Spec.Containers, func(c corev1.Container) bool { return c.Name == p.ref.Container && c.StdinOnce }):
		return nil, fmt.Errorf(`%w: it was not started with "stdin": true`, ErrNotWanted)
	case !slices.Contains([]string{"", p.sender}, live.Annotations[judge.AnnotationInputSender]):
		return nil, fmt.Errorf("%w: an earlier request has sent it, or is sending it", ErrNotWanted)
	}
	return live, nil
}

// claim makes this sender the only one, and sets the first mark.
func (p *pod) claim(ctx context.Context, mark string) error {
	for backoff := new(retry.Backoff); ; {
		live, err := p.getIfWaiting(ctx)
		if err != nil || live.Annotations[judge.AnnotationInputSender] == p.sender {
			return err
		}
		if live.DeletionTimestamp != nil || p.ref.State(live).Terminated != nil {
			return errEnded
		}
		err = p.patch(ctx, metav1.ObjectMeta{
			ResourceVersion: live.ResourceVersion,
			Annotations:     map[string]string{judge.AnnotationInputSender: p.sender, judge.AnnotationInput: mark},
		})
		if err == nil {
			return nil
		}
		if apierrors.IsForbidden(err) {
			p.stop(ctx) // No later call would do better.
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return status.ReadError(err)
		}
		if backoff.Sleep(ctx) != nil {
			return errEnded
		}
	}
}

// mark stores how far the input has come. A pod that is gone needs no mark.
func (p *pod) mark(ctx context.Context, mark string) error {
	err := p.patch(ctx, metav1.ObjectMeta{UID: p.ref.UID, Annotations: map[string]string{judge.AnnotationInput: mark}})
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return status.ReadError(err)
}

func (p *pod) patch(ctx context.Context, metadata metav1.ObjectMeta) error {
	patch, _ := json.Marshal(map[string]any{"metadata": metadata}) // It holds only strings.
	return kube.RetryFor(ctx, retryLimit, func(ctx context.Context) error {
		_, err := p.pods().Patch(ctx, p.ref.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// attach waits for the command to start, and copies stdin to it. It returns nil
// once the node has handed over all of that, or the command has ended.
func (p *pod) attach(ctx context.Context, stdin io.Reader) error {
	state := p.cache.AwaitContainer(ctx, p.namespace, p.ref, func(state corev1.ContainerState) bool { return state.Running != nil || state.Terminated != nil })
	var backoff retry.Backoff
	for until := time.Now().Add(retryLimit); state.Running != nil; {
		err := p.client.Attach(ctx, p.namespace, p.ref.Name, p.ref.Container, remotecommand.StreamOptions{Stdin: stdin})
		if err == nil || errors.Is(err, kube.ErrContainerEnded) {
			return nil
		}
		// A node may have other words for a command that has just ended, which the pod shows a moment later.
		if !errors.Is(err, kube.ErrNotAttached) || apierrors.IsForbidden(err) || time.Now().After(until) || backoff.Sleep(ctx) != nil {
			return fmt.Errorf("%w: %w", ErrNotDelivered, err)
		}
		state = p.cache.AwaitContainer(ctx, p.namespace, p.ref, func(corev1.ContainerState) bool { return true })
	}
	return ctx.Err()
}

// giveUp marks the input as broken, so that the job fails, stores the output and removes the pod.
// If the call fails, the lack of a last mark fails the run all the same, and the job stops the command in the end.
func (p *pod) giveUp(ctx context.Context) { _ = p.mark(ctx, judge.InputBroken) }

// stop is giveUp for an input that is still open. It deletes the pod itself, and waits until the command has ended or ctx has.
func (p *pod) stop(ctx context.Context) {
	p.giveUp(ctx)
	_ = kube.RetryFor(ctx, retryLimit, func(ctx context.Context) error {
		return p.pods().Delete(ctx, p.ref.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(stopGrace)), Preconditions: metav1.NewUIDPreconditions(string(p.ref.UID)),
		})
	})
	p.cache.AwaitContainer(ctx, p.namespace, p.ref, func(state corev1.ContainerState) bool { return state.Terminated != nil })
}
