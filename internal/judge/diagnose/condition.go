package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// condition returns a condition of the pod, or nil. The readiness gate of a run only keeps traffic away and is
// never opened, so the conditions are given as they would be if it were open.
func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	switch {
	case kind == judge.RunReadinessGate:
		return &corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
	case kind == corev1.PodReady && slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: judge.RunReadinessGate}):
		return readyButForRunGate(pod)
	default:
		return reportedCondition(pod, kind)
	}
}

func holds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	c := condition(pod, kind)
	return c != nil && c.Status == corev1.ConditionTrue
}

func reportedCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// readyButForRunGate works out the Ready condition as the kubelet does: from ContainersReady and the pod's other gates.
func readyButForRunGate(pod *corev1.Pod) *corev1.PodCondition {
	reported, containersReady := reportedCondition(pod, corev1.PodReady), reportedCondition(pod, corev1.ContainersReady)
	if reported == nil || containersReady == nil {
		return reported
	}
	ready := *containersReady
	ready.Type = corev1.PodReady
	for _, gate := range pod.Spec.ReadinessGates {
		if !holds(pod, gate.ConditionType) {
			return withoutRunGateInMessage(*reported)
		}
		opened := condition(pod, gate.ConditionType).LastTransitionTime
		if ready.Status == corev1.ConditionTrue && opened.After(ready.LastTransitionTime.Time) {
			ready.LastTransitionTime = opened
		}
	}
	return &ready
}

// withoutRunGateInMessage takes a run's gate out of the kubelet's list of the gates that are closed.
func withoutRunGateInMessage(ready corev1.PodCondition) *corev1.PodCondition {
	closed := fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", judge.RunReadinessGate)
	ready.Message = strings.NewReplacer(closed+", ", "", ", "+closed, "").Replace(ready.Message)
	return &ready
}

// ReadyChangedAt returns when a pod's readiness last changed, or the zero time.
func ReadyChangedAt(pod *corev1.Pod) time.Time {
	if c := condition(pod, corev1.PodReady); c != nil {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}
