package status

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Pod is a pod as callers see it.
type Pod struct {
	Name, UID, AppType, Version, Image string
	Labels                             map[string]string
	State, Reason, Message             string
	Ready                              bool
	// Deleted means that the pod is past its deletion deadline.
	Deleted   bool
	Restarts  int32
	Node, IP  string
	StartedAt time.Time
	// LastExit is nil if no container has ended, and Problem if the pod has none.
	LastExit *corev1.ContainerStateTerminated
	Problem  *judge.Failure
}

func (r *Reader) summaryOf(ctx context.Context, trimmed *snapshot.Pod, evidence await.Evidence) Pod {
	pod := trimmed.Object
	status := diagnose.StatusOf(pod)
	summary := Pod{
		Name: pod.Name, UID: string(pod.UID), Labels: pod.Labels,
		AppType: pod.Labels[manifest.LabelType], Version: pod.Labels[manifest.LabelVersion],
		State: string(status.State), Reason: status.Reason, Message: status.Message, Ready: status.Ready,
		Deleted:  pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now()),
		Restarts: diagnose.Restarts(pod), Node: pod.Spec.NodeName, IP: pod.Status.PodIP, LastExit: diagnose.LastExit(pod),
	}
	if app := diagnose.AppContainer(pod); app != nil {
		summary.Image = app.Image
	}
	if pod.Status.StartTime != nil {
		summary.StartedAt = pod.Status.StartTime.UTC()
	}
	var job assess.JobWait
	if trimmed.Replicated {
		job = r.changeOf(pod.Namespace, summary.AppType).JobWait
	}
	summary.Problem = await.Once(ctx, assess.HealthyNow(kinds.Pod(trimmed), job), snapshot.Of(trimmed.WithoutEvents()), evidence).Problem
	return summary
}

// Pods returns the matching pods from the cache alone, sorted by name. Their problems have no evidence.
func (r *Reader) Pods(ctx context.Context, namespace string, selector labels.Selector) []Pod {
	cached := r.cache.Pods(namespace, selector)
	pods := make([]Pod, len(cached))
	for n, pod := range cached {
		pods[n] = r.summaryOf(ctx, pod, &missingEvidence{})
	}
	return pods
}

// Pod returns a pod from the cache or, if that lacks it, live.
func (r *Reader) Pod(ctx context.Context, namespace, name string) (Pod, error) {
	pod := r.cache.Pod(namespace, name)
	if pod == nil {
		live, err := r.LivePod(ctx, namespace, name)
		if err != nil {
			return Pod{}, err
		}
		pod = appcache.TrimPod(live)
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	return r.summaryOf(ctx, pod, r.evidence), nil
}

// LivePods reads the matching pods whole.
func (r *Reader) LivePods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: r.cache.LabelSelector(nil)}
	if !selector.Empty() {
		options.LabelSelector += "," + selector.String()
	}
	list, err := r.client.CoreV1().Pods(namespace).List(ctx, options)
	if err != nil {
		return nil, ReadError(err)
	}
	for n := range list.Items {
		prepareToShow(&list.Items[n])
	}
	return list.Items, nil
}

// LivePod reads one pod whole. A pod of another owner is ErrNoPod, like one that is absent.
func (r *Reader) LivePod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	pod, err := r.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !r.cache.Covers(pod) {
		return nil, fmt.Errorf("%w: namespace %s has no pod %s with the label %s", ErrNoPod, namespace, name, r.cache.LabelSelector(nil))
	}
	if err != nil {
		return nil, ReadError(err)
	}
	prepareToShow(pod)
	return pod, nil
}

func prepareToShow(pod *corev1.Pod) {
	pod.APIVersion, pod.Kind = "v1", "Pod"
	diagnose.HideEnvValues(pod)
}

// Events returns the events of the pod that now has this name, oldest first.
func (r *Reader) Events(ctx context.Context, namespace, name string) ([]judge.Event, error) {
	pod, err := r.LivePod(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	events, err := r.cache.LiveEvents(ctx, namespace, name, pod.UID)
	if err != nil {
		return nil, ReadError(err)
	}
	for n, event := range events {
		events[n] = diagnose.WithoutEnvValues(pod, event)
	}
	return events, nil
}

// Logs opens a container's log, by default that of the app's. A followed one ends with the container's run, or with ctx.
func (r *Reader) Logs(ctx context.Context, namespace, name string, o corev1.PodLogOptions) (io.ReadCloser, error) {
	pod, err := r.LivePod(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, c.Name)
	}
	if app := manifest.AppContainer(pod.Labels, &pod.Spec); app != nil {
		o.Container = cmp.Or(o.Container, app.Name)
	}
	if !slices.Contains(names, o.Container) {
		return nil, spec.Invalid{{Field: "container", Message: "must be one of the pod's: " + strings.Join(names, ", ")}}
	}
	if judge.IsConsole(pod) {
		return nil, fmt.Errorf("%w: pod %s is a console, which only its own caller sees", ErrNoLog, name)
	}
	if pod.Spec.NodeName == "" {
		return nil, fmt.Errorf("%w: pod %s is not on a node yet", ErrNoLog, name)
	}
	stream, err := r.client.CoreV1().Pods(namespace).GetLogs(name, &o).Stream(ctx)
	if err != nil {
		return nil, ReadError(err)
	}
	return stream, nil
}
