package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestAnExitDecidesNothingUntilThePodsPhaseShowsWhy(t *testing.T) {
	for _, code := range []int32{0, 143} {
		pod := podWith(oneOff, appIs(ran(1, 20, code)))
		first := firstLook(pod, 20)
		if succeeded(first) || first.Cause != nil || !first.LookAgain.Equal(at(30)) {
			t.Errorf("exit %d, while the pod is still called running: %+v", code, first)
		}
		if late := Pod(pod, nil, at(30), defaults(), first.Memory); succeeded(late) != (code == 0) || late.Fatal == (code == 0) {
			t.Errorf("exit %d, when the node has stayed silent: %+v", code, late)
		}
		if f := firstLook(pod, 20, appEvent(19, "Killing", "Stopping container shop-web")); reasonOf(f) != judge.Interrupted {
			t.Errorf("exit %d, after the kubelet has told it to stop: %+v", code, f.Cause)
		}
	}
}

func TestOnlyTheCommandAndAnInitContainerCanFailARun(t *testing.T) {
	policy := defaults()
	policy.CommandDecides, policy.MaxRestarts = true, 0
	notStarted := appIs(waits("PodInitializing", ""))
	for name, test := range map[string]struct {
		pod             *corev1.Pod
		reason, warning string
	}{
		"a sidecar exits":                   {podWith(oneOff, injected(ran(1, 2, 1))), "", "sidecar proxy exited with code 1"},
		"a sidecar ends well":               {podWith(oneOff, injected(ran(1, 2, 0))), "", ""},
		"a sidecar's image is missing":      {podWith(oneOff, injected(waits("ErrImageNeverPull", ""))), "", "sidecar proxy could not be started"},
		"a sidecar exits before the start":  {podWith(oneOff, notStarted, injected(ran(1, 2, 1))), "", ""},
		"a native sidecar exits":            {podWith(oneOff, sidecarIs(ran(1, 2, 1))), "", "sidecar first exited with code 1"},
		"a native sidecar blocks the start": {podWith(oneOff, notStarted, sidecarIs(ran(1, 2, 1))), judge.CrashLoop, ""},
		"a native sidecar is stopped after": {podWith(oneOff, inPhase(corev1.PodSucceeded), appIs(ran(1, 5, 0)), sidecarIs(ran(0, 5, 143))), "", ""},
		"an init container fails":           {podWith(oneOff, notStarted, initIs(ran(1, 2, 1))), judge.NonZeroExit, ""},
	} {
		var warning string
		for _, w := range CommandWarnings(test.pod) {
			warning += w.Message
		}
		if f := Pod(test.pod, nil, at(6), policy, Memory{}); reasonOf(f) != test.reason || warning != test.warning {
			t.Errorf("%s: got %+v and warning %q", name, f.Cause, warning)
		}
	}
}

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
