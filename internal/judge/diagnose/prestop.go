package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// Drain returns how long the kubelet sleeps before it stops a container, which may be nil. It does so
// when a probe has failed too, and to the end even if the container exits meanwhile.
func Drain(c *corev1.Container) time.Duration {
	if hook := preStopOf(c); hook != nil && hook.Sleep != nil {
		return time.Duration(hook.Sleep.Seconds) * time.Second
	}
	return 0
}

// PreStopWarnings has one for each container whose pre-stop hook has failed. It names no pod, so that all of a process
// type's pods give the same one. Nor does it quote the event, in which a node may have put the hook's script and output.
func PreStopWarnings(pod *corev1.Pod, events []judge.Event) (warnings []judge.Warning) {
	s := subject{Pod: pod, events: events}
	for c := range containers(pod) {
		if c.preStopCanFail() && s.preStopFailed(c) {
			warnings = append(warnings, judge.Warning{Reason: judge.PreStopFailed, Message: "the pre-stop hook of container " + c.Name +
				" failed or ran out of time in a pod that was stopping: the kubelet's log says why. A script of lifecycle_pre_stop needs /bin/bash in the image"})
		}
	}
	return warnings
}

// PreStopMayYetFail reports whether the app of a deleted pod is still running, with a pre-stop hook that has not failed so far.
func PreStopMayYetFail(pod *corev1.Pod, events []judge.Event) bool {
	s := subject{Pod: pod, events: events}
	app := s.app()
	return app.preStopCanFail() && app.State.Running != nil && !s.preStopFailed(app)
}

// preStopCanFail is false for a sleep, although the kubelet reports one as failed if it has cut it short.
func (c container) preStopCanFail() bool {
	hook := preStopOf(c.spec)
	return hook != nil && hook.Sleep == nil
}

func (s *subject) preStopFailed(c container) bool {
	return s.lastEvent(c.Name, "", "FailedPreStopHook") != nil
}

func preStopOf(c *corev1.Container) *corev1.LifecycleHandler {
	if c == nil || c.Lifecycle == nil {
		return nil
	}
	return c.Lifecycle.PreStop
}
