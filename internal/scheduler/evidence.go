package scheduler

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

const (
	maxEvidenceEvents = 20
	logTailLines      = 50
	logTailBytes      = 16 << 10
	// evidenceTimeout keeps an unreachable kubelet from holding up a verdict.
	evidenceTimeout = 5 * time.Second
)

// liveEvents are one pod's events, as read from the API server.
type liveEvents struct {
	pod    types.UID
	events []diagnose.Event
}

// confirm replaces the view by a live read, with the events of the suspect, if
// there is one. An error means that the API server is away.
func (m *monitor) confirm(ctx context.Context, suspect *member) (liveEvents, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := m.view.Refresh(ctx); err != nil || suspect == nil {
		return liveEvents{}, err
	}
	events, err := m.cache.LiveEvents(ctx, m.namespace, suspect.Name, suspect.UID)
	if kube.Passing(err) {
		return liveEvents{}, err
	}
	m.view.Explain(suspect.UID, events)
	return liveEvents{suspect.UID, events}, nil
}

// overhear judges a pod again, with the output that its cause asks for.
func (m *monitor) overhear(ctx context.Context, pod *member, cause *diagnose.Cause) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	output := m.logTail(ctx, pod.Name, cause.Container, cause.Logs == diagnose.PreviousRun)
	pod.Memory = pod.Memory.WithOutput(cause.Container, output)
	m.examine(pod, time.Now())
}

// failure makes the job's error from a failing outlook. Evidence that cannot be
// had is left out; it never changes the verdict.
func (m *monitor) failure(ctx context.Context, o outlook, live liveEvents) *jobs.Failure {
	cause, pod := o.Cause, o.suspect()
	if cause == nil {
		cause = m.timedOut(o)
	}
	failure := failureOf(cause)
	if pod == nil {
		return failure
	}
	failure.Pod = pod.Name
	if m.settling {
		return failure
	}

	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	if live.pod != pod.UID {
		live.events, _ = m.cache.LiveEvents(ctx, m.namespace, pod.Name, pod.UID)
	}
	for _, event := range live.events[max(len(live.events)-maxEvidenceEvents, 0):] {
		failure.Events = append(failure.Events, eventOf(diagnose.Shown(pod.Object, event)))
	}
	if cause.Logs != diagnose.NoLogs && cause.Container != "" {
		failure.LogTail = m.logTail(ctx, pod.Name, cause.Container, cause.Logs == diagnose.PreviousRun)
	}
	return failure
}

func (m *monitor) timedOut(o outlook) *diagnose.Cause {
	cause := &diagnose.Cause{
		Reason: diagnose.TimedOut, Message: fmt.Sprintf("the deadline passed in stage %s: %s", o.stage, o.pending),
		Hint: "Nothing reported a fault. If the pods are only slow, raise the timeout; otherwise look at their events.",
	}
	if pod := o.slowest; pod != nil {
		cause.Message += fmt.Sprintf("; pod %s is %s", pod.Name, pod.State)
		if pod.Reason != "" {
			cause.Message += " (" + pod.Reason + ")"
		}
		if app := diagnose.AppContainer(pod.Object); app != nil && diagnose.AppState(pod.Object).Running != nil {
			cause.Container, cause.Logs = app.Name, diagnose.CurrentRun
		}
	}
	return cause
}

// logTail returns the end of a container's output. The container may have been
// restarted or removed since it was judged, so the other run is tried too.
func (t *task) logTail(ctx context.Context, pod, container string, previous bool) string {
	for _, previous := range []bool{previous, !previous} {
		options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(logTailLines))}
		stream, err := t.pods().GetLogs(pod, options).Stream(ctx)
		if err != nil {
			continue
		}
		tail := excerpt{tailLimit: logTailBytes}
		_, _ = io.Copy(&tail, stream) // Part of a tail is better than none.
		_ = stream.Close()
		if text := string(tail.tail()); text != "" && !strings.HasPrefix(text, "unable to retrieve container logs") {
			return strings.ToValidUTF8(text, "\uFFFD")
		}
	}
	return ""
}

func eventOf(e diagnose.Event) jobs.Event {
	return jobs.Event{Time: e.Time.UTC(), Type: e.Type, Reason: e.Reason, Message: e.Message, Count: e.Count}
}
