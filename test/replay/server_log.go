package replay

import (
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// log answers a request for a container's log. A run's output is read with
// timestamps, and grows with the timeline; any other request gets the recorded tail.
func (s *server) log(c call) (*http.Response, error) {
	if c.query("timestamps") != "true" {
		return answer(http.StatusOK, []byte(s.timeline.LogTails[c.container()]))
	}
	since, _ := time.Parse(time.RFC3339, c.query("sinceTime")) // Without one, it is the zero time.
	sent := 0
	return s.stream(c.Context(), "text/plain", func() (piece []byte, due time.Time, more bool) {
		for sent < len(s.output) {
			line := s.output[sent]
			if sent++; line.Pod == c.name && !line.time().Before(since) {
				return []byte(line.Line), time.Time{}, true
			}
		}
		return nil, time.Time{}, c.query("follow") == "true" && s.running(c.name, c.query("container"))
	})
}

func (s *server) running(pod, container string) bool {
	found := s.objects[objectKey{"pods", pod}]
	return found != nil && slices.ContainsFunc(found.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == container && status.State.Running != nil
	})
}

func (l *LogLine) time() time.Time {
	stamp, _, _ := strings.Cut(l.Line, " ")
	at, _ := time.Parse(time.RFC3339Nano, stamp) // A line with none gives the zero time.
	return at
}
