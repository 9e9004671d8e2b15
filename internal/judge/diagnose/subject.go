package diagnose

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// subject is a pod under examination, with all that the rules may look at.
type subject struct {
	*corev1.Pod
	events []judge.Event
	now    time.Time
	policy Policy
	memory Memory
}

// container is a container's status together with its spec and its pod.
type container struct {
	*corev1.ContainerStatus
	spec *corev1.Container
	pod  *corev1.Pod
	init bool
}

// containers yields the init containers and then the others. One that has no
// status yet gets an empty one.
func containers(pod *corev1.Pod) iter.Seq[container] {
	return func(yield func(container) bool) {
		each := func(specs []corev1.Container, statuses []corev1.ContainerStatus, init bool) bool {
			for i := range specs {
				c := container{spec: &specs[i], pod: pod, init: init}
				at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == specs[i].Name })
				if at >= 0 {
					c.ContainerStatus = &statuses[at]
				} else {
					c.ContainerStatus = &corev1.ContainerStatus{Name: specs[i].Name}
				}
				if !yield(c) {
					return false
				}
			}
			return true
		}
		_ = each(pod.Spec.InitContainers, pod.Status.InitContainerStatuses, true) &&
			each(pod.Spec.Containers, pod.Status.ContainerStatuses, false)
	}
}

// anyContainer reports whether one of the pod's containers, of any sort, is so.
func anyContainer(pod *corev1.Pod, is func(container) bool) bool {
	for c := range containers(pod) {
		if is(c) {
			return true
		}
	}
	return false
}

// sidecar reports whether this is an init container that keeps running.
func (c container) sidecar() bool {
	return c.init && c.spec.RestartPolicy != nil && *c.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// lasting reports whether the container runs beside the app or is the app, as all but the plain init containers do.
func (c container) lasting() bool { return !c.init || c.sidecar() }

// app returns the app's container. Its spec is nil if the pod has none.
func (s *subject) app() container {
	app := AppContainer(s.Pod)
	for c := range containers(s.Pod) {
		if c.spec == app {
			return c
		}
	}
	return container{ContainerStatus: &corev1.ContainerStatus{}}
}

// started reports whether the container is running or has ended.
func (c container) started() bool { return c.State.Running != nil || c.State.Terminated != nil }

func (c container) waitingFor() string {
	if c.State.Waiting == nil {
		return ""
	}
	return c.State.Waiting.Reason
}

// beingMade reports whether the container is on its ordinary way to a start.
func (c container) beingMade() bool {
	reason := c.waitingFor()
	return c.State.Running == nil && c.State.Terminated == nil &&
		(reason == "" || reason == "ContainerCreating" || reason == "PodInitializing")
}

// lastExit returns the container's latest end, or nil. A record that the kubelet
// has made up has no times, and is given the latest at which the run can have ended.
func (c container) lastExit() *corev1.ContainerStateTerminated {
	if c.State.Terminated != nil {
		return c.State.Terminated
	}
	exit := cmp.Or(c.LastTerminationState.Terminated, c.droppedExit())
	if exit == nil || exit.FinishedAt.Unix() > 0 || c.State.Running == nil {
		return exit
	}
	dated := *exit
	dated.FinishedAt = c.State.Running.StartedAt
	return &dated
}

// AnnotationAppContainer names the app's container in a trimmed pod that has several. It is never written to a cluster.
const AnnotationAppContainer = "podsvc.io/app-container"

// AppContainer returns the container of a trimmed pod that runs the app, or nil if it has several and none stands out.
func AppContainer(pod *corev1.Pod) *corev1.Container {
	return NamedOrOnlyContainer(&pod.Spec, pod.Annotations[AnnotationAppContainer])
}

// NamedOrOnlyContainer returns the container of this name, or the only one, or nil.
func NamedOrOnlyContainer(pod *corev1.PodSpec, name string) *corev1.Container {
	for i := range pod.Containers {
		if pod.Containers[i].Name == name || len(pod.Containers) == 1 {
			return &pod.Containers[i]
		}
	}
	return nil
}

// AppStatus returns the status of a trimmed pod's app. It is empty if there is none yet.
func AppStatus(pod *corev1.Pod) *corev1.ContainerStatus {
	return (&subject{Pod: pod}).app().ContainerStatus
}

// Restarts adds up the restarts of all of a pod's containers, as Kubernetes counts them.
func Restarts(pod *corev1.Pod) int32 {
	var restarts int32
	for c := range containers(pod) {
		restarts += c.RestartCount
	}
	return restarts
}

func (s *subject) ended() bool {
	return s.Status.Phase == corev1.PodSucceeded || s.Status.Phase == corev1.PodFailed
}

// completed looks at the app's container too, since an injected one may keep
// the pod running long after.
func (s *subject) completed() bool {
	if s.Status.Phase == corev1.PodSucceeded {
		return !s.endsByOwnPolicies()
	}
	app := s.app()
	return s.endedForGood(app) && app.State.Terminated.ExitCode == 0 && !s.restartsAlways()
}

// lastEvent returns the newest event about a container ("" for any) that has one of
// the reasons and whose message contains the words; nil if there is none.
func (s *subject) lastEvent(container, words string, reasons ...string) *judge.Event {
	var newest *judge.Event
	for i := range s.events {
		e := &s.events[i]
		if (container == "" || e.Container == container) && slices.Contains(reasons, e.Reason) &&
			strings.Contains(e.Message, words) && (newest == nil || !e.Time.Before(newest.Time)) {
			newest = e
		}
	}
	return newest
}
