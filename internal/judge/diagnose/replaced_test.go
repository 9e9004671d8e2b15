package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestPodsThatAreLostThroughTheirOwnFaultAddUp(t *testing.T) {
	evicted := func(message string) *corev1.Pod {
		return podWith(func(pod *corev1.Pod) {
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: message}
		})
	}
	if pod := evicted("The node is shutting down"); OwnFault(pod, firstLook(pod, 9).Cause) != nil {
		t.Error("a pod is blamed for its node")
	}
	for want, pod := range map[string]*corev1.Pod{
		judge.Evicted:   evicted("Pod ephemeral local storage usage exceeds the total limit of containers 1Mi."),
		judge.CrashLoop: podWith(inPhase(corev1.PodFailed), appIs(ran(0, 5, 3))),
	} {
		fault := OwnFault(pod, firstLook(pod, 9).Cause)
		second, third := RepeatedLoss(fault, 2, defaults()), RepeatedLoss(fault, 3, defaults())
		if third.Reason != want || second.Fails != judge.AtDeadline || third.Fails != judge.AtOnce {
			t.Errorf("want %s, and only at the third: got %+v, then %+v", want, second, third)
		}
	}
}
