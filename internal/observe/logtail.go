package observe

import (
	"cmp"
	"context"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/judge"
)

const (
	logTailLines = 50
	logTailBytes = 16 << 10
)

// LogTail returns the end of a container's output, or "" and the first error if it cannot be had. The container
// may have been restarted or removed since it was judged, so its other run is tried too.
func LogTail(ctx context.Context, client kubernetes.Interface, namespace, pod, container string, run judge.LogSource) (_ string, firstErr error) {
	for _, previous := range []bool{run == judge.PreviousRun, run != judge.PreviousRun} {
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
