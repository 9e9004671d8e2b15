// Package applog joins the logs of an app's pods into one, in which each line stands behind its pod's name.
package applog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/fair"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
)

// maxPods is the most pods whose logs are read at one time.
const maxPods, tooMany = 100, "at most 100 are read"

// ErrTooManyStreams means that the limit on open streams does not allow one for each pod.
var ErrTooManyStreams = errors.New("too many streams are open")

// Options select part of an app's log. Of the PodLogOptions, Follow or Previous, Timestamps, TailLines and SinceTime count, for each pod.
type Options struct {
	AppType string
	corev1.PodLogOptions
}

// Reader reads apps' logs. Every field is required.
type Reader struct {
	Client kubernetes.Interface
	Cache  *observe.Cache
}

// Open takes a slot for each pod that an app has now, and at least one. It returns the function that writes their log.
// Without Follow, that is in order of time. With it, it takes in new pods and restarts until ctx ends.
func (r Reader) Open(namespace string, options Options, slots *fair.Share) (write func(ctx context.Context, w io.Writer) error, err error) {
	l := &appLog{Options: options, cache: r.Cache, selector: appcache.ProcessType(namespace, options.AppType), slots: slots, opened: time.Now()}
	l.selector.Workloads = false
	l.open = func(ctx context.Context, pod string, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		return r.Client.CoreV1().Pods(namespace).GetLogs(pod, options).Stream(ctx)
	}
	pods := withLogs(r.Cache.Snapshot(l.selector))
	if options.Previous {
		pods = slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return statusOf(pod).LastTerminationState.Terminated == nil })
	}
	needed := min(len(pods), maxPods)
	if !slots.GrowTo(max(needed, 1)) {
		return nil, fmt.Errorf("%w: this log takes one for each of %s", ErrTooManyStreams, phrase.Pods(needed))
	}
	isUnknown := options.AppType != "" && len(r.Cache.Deployments(l.selector))+len(appcache.Schedules(r.Cache, namespace, options.AppType)) == 0 && len(r.Cache.Snapshot(l.selector).Pods) == 0
	return func(ctx context.Context, w io.Writer) error {
		if isUnknown {
			if _, err := fmt.Fprintf(w, "[podsvc: %s has no process type %s]\n", namespace, options.AppType); err != nil {
				return err
			}
		}
		if options.Previous && len(pods) == 0 {
			_, err := io.WriteString(w, "[podsvc: no pod has restarted, so there is no previous log]\n")
			return err
		}
		if options.Follow {
			return l.follow(ctx, w)
		}
		return l.merge(ctx, pods, w)
	}, nil
}

// appLog is one request for a log.
type appLog struct {
	Options
	cache    *observe.Cache
	selector observe.Selector
	open     func(ctx context.Context, pod string, options *corev1.PodLogOptions) (io.ReadCloser, error)
	slots    *fair.Share
	opened   time.Time
}

// firstRequest returns what a pod is first asked for.
func (l *appLog) firstRequest(pod *snapshot.Pod) corev1.PodLogOptions {
	request := l.PodLogOptions
	request.Container, request.Timestamps = statusOf(pod).Name, true
	return request
}

// withLogs returns the pods whose container has run, but for consoles. Those in service come first, since only so many are read.
func withLogs(objects snapshot.Snapshot) (pods []*snapshot.Pod) {
	for _, pod := range objects.Pods {
		if judge.IsConsole(pod.Object) {
			continue
		}
		if status := statusOf(pod); status.State.Running != nil || status.State.Terminated != nil || status.LastTerminationState.Terminated != nil {
			pods = append(pods, pod)
		}
	}
	rank := func(pod *snapshot.Pod) int {
		if hasEnded(pod) || pod.Object.DeletionTimestamp != nil {
			return 1
		}
		return 0
	}
	slices.SortFunc(pods, func(a, b *snapshot.Pod) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name)) })
	return pods
}

// statusOf returns the status of the container that is read: the app's, or else the first.
func statusOf(pod *snapshot.Pod) corev1.ContainerStatus {
	app := diagnose.AppContainer(pod.Object)
	for _, status := range pod.Object.Status.ContainerStatuses {
		if app == nil || status.Name == app.Name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func hasEnded(pod *snapshot.Pod) bool {
	return pod.Object.Status.Phase == corev1.PodSucceeded || pod.Object.Status.Phase == corev1.PodFailed
}

func leftOut(count int, why string) line {
	return note("the logs of %s are left out, because %s; app_type narrows the log down", phrase.Pods(count), why)
}
