package status

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
)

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
	if pod.Spec.NodeName == "" {
		return nil, fmt.Errorf("%w: pod %s is not on a node yet", ErrNoLog, name)
	}
	stream, err := r.client.CoreV1().Pods(namespace).GetLogs(name, &o).Stream(ctx)
	if err != nil {
		return nil, ReadError(err)
	}
	return stream, nil
}
