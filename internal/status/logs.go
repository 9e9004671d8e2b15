package status

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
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
	app := manifest.AppContainer(pod.Labels, &pod.Spec)
	if o.Container == "" && app != nil {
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
