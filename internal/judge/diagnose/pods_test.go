package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// This file makes the pods of the table tests. Times are seconds since the job began.

const appName = "shop-web"

func at(seconds int) time.Time { return time.Date(2026, 1, 1, 12, 0, seconds, 0, time.UTC) }

func stamp(seconds int) metav1.Time { return metav1.NewTime(at(seconds)) }

func defaults() Policy {
	return Policy{Began: at(0), WaitLimits: judge.WaitLimits{
		Timeout: 120, MaxRestarts: 2, Grace: judge.Grace{ImagePull: 60, Unschedulable: 61, Config: 35, Quota: 15},
	}}
}

type change func(*corev1.Pod)

// podWith returns a pod that has been up and ready since the job began, after the changes.
func podWith(changes ...change) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "shop-web-1", Annotations: map[string]string{AnnotationAppContainer: appName}, CreationTimestamp: stamp(0)},
		Spec: corev1.PodSpec{
			NodeName: "node-1", RestartPolicy: corev1.RestartPolicyAlways,
			Containers: []corev1.Container{{Name: appName, Image: "registry.example/shop:v7"}},
		},
		Status: corev1.PodStatus{
			Phase:             corev1.PodRunning,
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: stamp(0)}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: appName, Ready: true, State: runs(0)}},
		},
	}
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func runs(since int) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(since)}}
}

func waits(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func ran(from, to int, code int32) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, StartedAt: stamp(from), FinishedAt: stamp(to)}}
}

// appIs leaves the Ready condition as it is, as it may be for a moment on a real node.
func appIs(state corev1.ContainerState) change {
	return func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].State, pod.Status.ContainerStatuses[0].Ready = state, false
	}
}

func restarted(times int32, last corev1.ContainerState) change {
	return func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].RestartCount, pod.Status.ContainerStatuses[0].LastTerminationState = times, last
	}
}

func inPhase(phase corev1.PodPhase) change { return func(pod *corev1.Pod) { pod.Status.Phase = phase } }

func oneOff(pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyNever }

func noStatus(pod *corev1.Pod) { pod.Status = corev1.PodStatus{} }

func deleted(when int, grace int64) change {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(stamp(when+int(grace))), &grace
	}
}

// injected lists another container before the app's, and its status after.
func injected(state corev1.ContainerState) change {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers = append([]corev1.Container{{Name: "proxy"}}, pod.Spec.Containers...)
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: "proxy", State: state, Ready: state.Running != nil})
	}
}

func initIs(state corev1.ContainerState) change {
	return func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{{Name: "first"}}
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "first", State: state}}
	}
}

func sidecarIs(state corev1.ContainerState) change {
	return func(pod *corev1.Pod) {
		initIs(state)(pod)
		pod.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
}

func appEvent(when int, reason, message string) judge.Event {
	return judge.Event{Time: at(when), Type: corev1.EventTypeWarning, Reason: reason, Message: message, Container: appName, Count: 1}
}

// firstLook judges a pod with the default limits and no memory.
func firstLook(pod *corev1.Pod, now int, events ...judge.Event) Finding {
	return Pod(pod, events, at(now), defaults(), Memory{})
}

// succeeded is how a job reads a finding.
func succeeded(f Finding) bool { return f.Available || f.Completed && f.Cause == nil }

func reasonOf(f Finding) string {
	if f.Cause == nil {
		return ""
	}
	return f.Cause.Reason
}
