package scheduler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// Errors of the reads, beside jobs.ErrUnavailable.
var (
	ErrNoPod = errors.New("no such pod")
	ErrNoLog = errors.New("the container has no such log")
	// ErrRefused means that podsvc's own account lacks a right.
	ErrRefused = errors.New("the API server refused podsvc")
)

// readTimeout bounds a live read that a caller is waiting for.
const readTimeout = 10 * time.Second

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
}

func summaryOf(pod *corev1.Pod, now time.Time) Pod {
	status := diagnose.StatusOf(pod)
	summary := Pod{
		Name: pod.Name, UID: string(pod.UID), Labels: pod.Labels,
		AppType: pod.Labels[manifest.LabelType], Version: pod.Labels[manifest.LabelVersion],
		State: string(status.State), Reason: status.Reason, Message: status.Message, Ready: status.Ready,
		Deleted:  pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(now),
		Restarts: diagnose.Restarts(pod), Node: pod.Spec.NodeName, IP: pod.Status.PodIP,
	}
	if app := diagnose.AppContainer(pod); app != nil {
		summary.Image = app.Image
	}
	if pod.Status.StartTime != nil {
		summary.StartedAt = pod.Status.StartTime.UTC()
	}
	return summary
}

// Render returns the manifests that a request makes. It never calls the cluster.
func (s *Scheduler) Render(w spec.Workload) (*corev1.Pod, *appsv1.Deployment) {
	return s.manifest.Render(w)
}

// Pods returns the matching pods from the cache, sorted by name.
func (s *Scheduler) Pods(namespace string, selector labels.Selector) []Pod {
	cached, now := s.cache.Pods(namespace, selector), time.Now()
	pods := make([]Pod, len(cached))
	for i, pod := range cached {
		pods[i] = summaryOf(pod.Object, now)
	}
	return pods
}

// Pod returns a pod from the cache or, if that lacks it, live.
func (s *Scheduler) Pod(ctx context.Context, namespace, name string) (Pod, error) {
	if cached := s.cache.Pod(namespace, name); cached != nil {
		return summaryOf(cached.Object, time.Now()), nil
	}
	pod, err := s.LivePod(ctx, namespace, name)
	if err != nil {
		return Pod{}, err
	}
	return summaryOf(pod, time.Now()), nil
}

// LivePods reads the matching pods whole.
func (s *Scheduler) LivePods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: s.cache.LabelSelector(nil)}
	if !selector.Empty() {
		options.LabelSelector += "," + selector.String()
	}
	list, err := s.client.CoreV1().Pods(namespace).List(ctx, options)
	if err != nil {
		return nil, readError(err)
	}
	for i := range list.Items {
		list.Items[i].APIVersion, list.Items[i].Kind = "v1", "Pod"
	}
	return list.Items, nil
}

// LivePod reads one pod whole. A pod of another owner is ErrNoPod, like one that is absent.
func (s *Scheduler) LivePod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	pod, err := s.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !s.ours(pod) {
		return nil, fmt.Errorf("%w: namespace %s has no pod %s with the label %s", ErrNoPod, namespace, name, s.cache.LabelSelector(nil))
	}
	if err != nil {
		return nil, readError(err)
	}
	pod.APIVersion, pod.Kind = "v1", "Pod"
	return pod, nil
}

// Events returns the events of the pod that now has this name, oldest first.
func (s *Scheduler) Events(ctx context.Context, namespace, name string) ([]jobs.Event, error) {
	pod, err := s.LivePod(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	live, err := s.cache.LiveEvents(ctx, namespace, name, pod.UID)
	if err != nil {
		return nil, readError(err)
	}
	events := make([]jobs.Event, len(live))
	for i, event := range live {
		events[i] = eventOf(diagnose.Shown(pod, event))
	}
	return events, nil
}

// LogOptions select part of a pod's log. Container defaults to the app's.
type LogOptions struct {
	Container                    string
	Follow, Previous, Timestamps bool
	Tail                         *int64
	Since                        time.Time
}

// Logs opens a container's log. A followed one ends with the container's run, or with ctx.
func (s *Scheduler) Logs(ctx context.Context, namespace, name string, o LogOptions) (io.ReadCloser, error) {
	pod, err := s.LivePod(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, c.Name)
	}
	if app := diagnose.AppContainer(pod); o.Container == "" && app != nil {
		o.Container = app.Name
	}
	if !slices.Contains(names, o.Container) {
		return nil, spec.Invalid{{Field: "container", Message: "must be one of the pod's: " + strings.Join(names, ", ")}}
	}
	if pod.Spec.NodeName == "" {
		return nil, fmt.Errorf("%w: pod %s is not on a node yet", ErrNoLog, name)
	}

	options := &corev1.PodLogOptions{
		Container: o.Container, Follow: o.Follow, Previous: o.Previous, Timestamps: o.Timestamps, TailLines: o.Tail,
	}
	if !o.Since.IsZero() {
		options.SinceTime = &metav1.Time{Time: o.Since}
	}
	stream, err := s.client.CoreV1().Pods(namespace).GetLogs(name, options).Stream(ctx)
	if err != nil {
		return nil, readError(err)
	}
	return stream, nil
}

func readError(err error) error {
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
