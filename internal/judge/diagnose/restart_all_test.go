package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestARestartOfAllContainersCountsOnce(t *testing.T) {
	removed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: restartingAll, ExitCode: 137}}
	withRule := func(pod *corev1.Pod) {
		pod.Spec.Containers[0].RestartPolicyRules = []corev1.ContainerRestartRule{{
			Action:    corev1.ContainerRestartRuleActionRestartAllContainers,
			ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpNotIn, Values: []int32{0}},
		}}
	}
	var f Finding
	for exits := int32(1); exits <= 3; exits++ {
		for step, pod := range []*corev1.Pod{
			podWith(oneOff, withRule, appIs(ran(1, 2, 42)), restarted(exits-1, removed)),
			podWith(oneOff, withRule, appIs(waits(restartingAll, "")), restarted(exits, removed)),
			podWith(oneOff, withRule, appIs(waits("ContainerCreating", "")), restarted(exits, removed)),
			podWith(oneOff, withRule, appIs(runs(3)), restarted(exits, removed)),
		} {
			f = Pod(pod, nil, at(4), defaults(), f.Memory)
			if reasonOf(f) != judge.CrashLoop || f.Exits != exits || f.Fatal != (exits == 3) || (f.Cause.ExitCode != nil) != (step == 0) {
				t.Errorf("step %d of exit %d: got %d exits, fatal %t, and %+v", step, exits, f.Exits, f.Fatal, f.Cause)
			}
		}
	}
}

func TestExitsWithNoTimesAreAsRecentAsTheNextStart(t *testing.T) {
	policy := defaults()
	policy.Began, policy.RecentExitsCount = at(1000), true
	for _, reason := range []string{restartingAll, "ContainerStatusUnknown"} {
		timeless := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: 137}}
		for startedAt, want := range map[int]bool{990: true, 100: false} {
			pod := podWith(appIs(runs(startedAt)), restarted(30, timeless))
			if f := Pod(pod, nil, at(1000), policy, Memory{}); f.Fatal != want {
				t.Errorf("%s, running since %d s: fatal is %t, with %+v", reason, startedAt, f.Fatal, f.Cause)
			}
		}
	}
}
