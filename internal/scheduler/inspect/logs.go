package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

const (
	logTailLines = 50
	logTailBytes = 16 << 10
)

// LogOptions select part of a pod's log. Container defaults to the app's.
type LogOptions struct {
	Container                    string
	Follow, Previous, Timestamps bool
	Tail                         *int64
	Since                        time.Time
}

// Logs opens a container's log. A followed one ends with the container's run, or with ctx.
func (i *Inspector) Logs(ctx context.Context, namespace, name string, o LogOptions) (io.ReadCloser, error) {
	pod, err := i.LivePod(ctx, namespace, name)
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
	stream, err := i.client.CoreV1().Pods(namespace).GetLogs(name, options).Stream(ctx)
	if err != nil {
		return nil, ReadError(err)
	}
	return stream, nil
}

// LogTail returns the end of a container's output, or "" and the first error if it cannot be had. The container
// may have been restarted or removed since it was judged, so its other run is tried too.
func LogTail(ctx context.Context, client kubernetes.Interface, namespace, pod, container string, run diagnose.LogSource) (_ string, firstErr error) {
	for _, previous := range []bool{run == diagnose.PreviousRun, run != diagnose.PreviousRun} {
		options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(logTailLines))}
		stream, err := client.CoreV1().Pods(namespace).GetLogs(pod, options).Stream(ctx)
		if firstErr = cmp.Or(firstErr, err); err != nil {
			continue
		}
		kept := excerpt.Writer{TailLimit: logTailBytes}
		_, _ = io.Copy(&kept, stream) // Part of a tail is better than none.
		_ = stream.Close()
		if text := string(kept.Tail()); text != "" && !strings.HasPrefix(text, "unable to retrieve container logs") {
			return strings.ToValidUTF8(text, "\uFFFD"), nil
		}
	}
	return "", firstErr
}
