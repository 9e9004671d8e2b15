package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

const resizeKill = "Container shop-web resize requires restart"

// resized changes the app's memory, for which it is restarted.
func resized(when int) change {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer}}
		pod.ManagedFields = []metav1.ManagedFieldsEntry{{
			Subresource: "resize", Time: new(stamp(when)), FieldsV1: metav1.NewFieldsV1(`{"f:limits":{"f:memory":{}}}`),
		}}
	}
}

func TestOnlyAnExitThatAChangeBroughtAboutIsNoCrash(t *testing.T) {
	outOfMemory := ran(10, 100, 137)
	outOfMemory.Terminated.Reason = "OOMKilled"
	for name, test := range map[string]struct {
		exit      corev1.ContainerState
		resizedAt int
		kill      judge.Event
		want      string
	}{
		"stopped, with no event":            {exit: ran(10, 100, 143), resizedAt: 99},
		"killed after its grace period":     {exit: ran(10, 100, 137), resizedAt: 69},
		"answers the stop with an error":    {exit: ran(10, 100, 1), resizedAt: 99, kill: appEvent(99, "Killing", resizeKill)},
		"a deferred resize":                 {exit: ran(10, 100, 0), resizedAt: 20, kill: appEvent(99, "Killing", resizeKill)},
		"a new image":                       {exit: ran(10, 100, 0), kill: appEvent(99, "Killing", "Container shop-web definition changed, will be restarted")},
		"an error, and no stop":             {exit: ran(10, 100, 1), resizedAt: 99, want: judge.CrashLoop},
		"long after a resize":               {exit: ran(10, 100, 143), resizedAt: 20, want: judge.CrashLoop},
		"just before a resize":              {exit: ran(10, 100, 143), resizedAt: 101, want: judge.CrashLoop},
		"in the second of the resize":       {exit: ran(100, 100, 0), resizedAt: 100, kill: appEvent(100, "Killing", resizeKill), want: judge.CrashLoop},
		"out of memory while it is stopped": {exit: outOfMemory, resizedAt: 99, kill: appEvent(99, "Killing", resizeKill), want: judge.OOMKilled},
		"stopped for its probe": {
			exit: ran(10, 100, 143), resizedAt: 99, kill: appEvent(99, "Killing", "Container shop-web failed liveness probe"), want: judge.LivenessFailed,
		},
	} {
		policy := defaults()
		policy.MaxRestarts = 0
		f := Pod(podWith(resized(test.resizedAt), appIs(test.exit)), []judge.Event{test.kill}, at(101), policy, Memory{})
		if crashed := test.want != ""; reasonOf(f) != test.want || f.Fatal != crashed || (f.Exits == 1) != crashed {
			t.Errorf("%s: got %d exits and %+v, want %q", name, f.Exits, f.Cause, test.want)
		}
	}
}

func TestAWatchCountsEveryCrashAndNoResize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := defaults()
		policy.Watching = true
		f, hasEvents := Pod(podWith(), nil, at(1), policy, Memory{}), rapid.Bool().Draw(t, "events")
		var crashes, resizes int32
		var events []judge.Event
		lastResize := resized(0)
		for turn, isResize := range rapid.SliceOfN(rapid.Bool(), 1, 8).Draw(t, "resizes") {
			from, to := 20*turn, 20*turn+20
			if isResize {
				resizes, lastResize = resizes+1, resized(to-1)
			} else {
				crashes++
			}
			if isResize && hasEvents {
				events = []judge.Event{{Time: at(to - 1), Reason: "Killing", Message: resizeKill, Container: appName, Count: resizes}}
			}
			exit, restarts := ran(from, to, 143), int32(turn)
			forms := []*corev1.Pod{
				podWith(lastResize, appIs(exit), restarted(restarts, corev1.ContainerState{})),
				podWith(lastResize, appIs(waits("CrashLoopBackOff", "")), restarted(restarts, exit)),
				podWith(lastResize, appIs(runs(to)), restarted(restarts+1, exit)),
			}
			for _, pod := range forms[rapid.IntRange(0, 2).Draw(t, "first form seen"):] {
				f = Pod(pod, events, at(to+1), policy, f.Memory)
				if f.Exits != crashes || !isResize && f.Cause.Exits != crashes || f.Fatal != (!isResize && crashes > policy.MaxRestarts) {
					t.Fatalf("after %d crashes and %d resizes: got %d exits and %+v", crashes, resizes, f.Exits, f.Cause)
				}
			}
		}
	})
}

func TestResizesFromBeforeAJobHideNoCrashInIt(t *testing.T) {
	policy := defaults()
	policy.Began, policy.Watching = at(200), true
	before := podWith(appIs(runs(100)), restarted(3, ran(50, 100, 143)))
	f := Pod(before, nil, at(200), policy, Memory{})
	events := []judge.Event{{Time: at(99), Reason: "Killing", Message: resizeKill, Container: appName, Count: 3}}
	f = Pod(before, events, at(201), policy, f.Memory)
	f = Pod(podWith(appIs(ran(100, 210, 3)), restarted(3, ran(50, 100, 143))), events, at(211), policy, f.Memory)
	if f.Exits != Restarts(before)+1 || f.Cause == nil || f.Cause.Exits != 1 {
		t.Errorf("got %d exits and %+v", f.Exits, f.Cause)
	}
}

func TestAKillForAResizeIsKeptBesideOneForAProbe(t *testing.T) {
	events, _ := judge.KeepEvent([]judge.Event{appEvent(5, "Killing", resizeKill)}, appEvent(9, "Killing", "Container shop-web failed liveness probe"))
	if len(events) != 2 {
		t.Errorf("got %+v", events)
	}
}
