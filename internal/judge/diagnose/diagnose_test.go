package diagnose

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestMinReady(t *testing.T) {
	// from is the second at which the pod counts; 0 if it is not ready.
	type look struct {
		now  int
		pod  *corev1.Pod
		from int
	}
	ready, unready := podWith(), podWith(appIs(runs(0)))
	rerun := podWith(restarted(1, ran(0, 7, 1)), func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].State = runs(8) })
	readyAt := func(since time.Time) *corev1.Pod {
		return podWith(func(pod *corev1.Pod) { pod.Status.Conditions[0].LastTransitionTime.Time = since })
	}
	for name, looks := range map[string][]look{
		"counted from when it was seen to turn ready": {{1, unready, 0}, {5, ready, 15}, {14, ready, 15}, {15, ready, 15}},
		"a lapse starts it again":                     {{0, ready, 10}, {8, unready, 0}, {9, ready, 19}},
		"so does a restart between two looks":         {{0, ready, 10}, {9, rerun, 19}},
		"a pod that is ready at first is believed":    {{100, ready, 11}},
		"but not from before its container started":   {{9, rerun, 19}},
		"nor if its node's clock is ahead":            {{5, readyAt(at(500)), 15}},
		"nor if it gives no time":                     {{5, readyAt(time.Time{}), 15}},
	} {
		policy := defaults()
		policy.MinReady = 10 * time.Second
		var f Finding
		for _, l := range looks {
			f = Pod(l.pod, nil, at(l.now), policy, f.Memory)
			if f.Available != (l.from > 0 && l.now >= l.from) || l.now < l.from && !f.LookAgain.Equal(at(l.from)) || f.Fatal {
				t.Errorf("%s, at %d s: available is %t and the next look at %v; want it from %d s", name, l.now, f.Available, f.LookAgain, l.from)
			}
		}
	}
}

func TestWhatCountsAsFinishedWell(t *testing.T) {
	done := []change{oneOff, inPhase(corev1.PodSucceeded), appIs(ran(0, 10, 0))}
	for name, test := range map[string]struct {
		pod    *corev1.Pod
		well   bool
		reason string
	}{
		"deleted after it ended":            {podWith(append(done, deleted(11, 30))...), true, ""},
		"deleted before it ended":           {podWith(append(done, deleted(9, 30))...), false, judge.Interrupted},
		"deleted in the same second":        {podWith(append(done, deleted(10, 0))...), false, judge.Interrupted},
		"an injected container runs on":     {podWith(oneOff, appIs(ran(0, 10, 0)), injected(runs(0))), true, ""},
		"only an injected container ended":  {podWith(oneOff, appIs(runs(0)), injected(ran(0, 10, 0))), false, ""},
		"Succeeded, but meant to run on":    {podWith(inPhase(corev1.PodSucceeded), appIs(ran(0, 10, 0))), false, judge.Interrupted},
		"Failed, with no word of the cause": {podWith(oneOff, noStatus, inPhase(corev1.PodFailed)), false, judge.Interrupted},
	} {
		if f := firstLook(test.pod, 20); succeeded(f) != test.well || reasonOf(f) != test.reason {
			t.Errorf("%s: success is %t with cause %+v", name, succeeded(f), f.Cause)
		}
	}
}

func TestAPodIsStuckTenSecondsAfterItsGracePeriod(t *testing.T) {
	for name, pod := range map[string]*corev1.Pod{
		"while it stops":                       podWith(deleted(5, 30)),
		"after the kubelet has cut the period": podWith(deleted(5, 0)),
	} {
		if early := firstLook(pod, 44); early.Stuck != nil || !early.LookAgain.Equal(at(45)) {
			t.Errorf("%s: at 44 s, stuck is %v and the next look at %v", name, early.Stuck, early.LookAgain)
		}
		if stuck := firstLook(pod, 45).Stuck; stuck == nil || stuck.Reason != judge.TerminationStuck {
			t.Errorf("%s: at 45 s, stuck is %v", name, stuck)
		}
	}
}

func TestAMountFaultEndsWhenThePodGetsFurther(t *testing.T) {
	pod := podWith(inPhase(corev1.PodPending), appIs(waits("ContainerCreating", "")))
	fault := judge.Event{Time: at(5), Reason: "FailedMount"}
	for _, test := range []struct {
		other judge.Event
		want  string
	}{
		{appEvent(4, "Pulling", ""), judge.MountFailed},
		{appEvent(5, "Pulling", ""), ""},
		{judge.Event{Time: at(6), Reason: "FailedCreatePodSandBox"}, judge.SandboxFailed},
	} {
		if got := reasonOf(firstLook(pod, 10, test.other, fault)); got != test.want {
			t.Errorf("with %+v: got %q, want %q", test.other, got, test.want)
		}
	}
}
