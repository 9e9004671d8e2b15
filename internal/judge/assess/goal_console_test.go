package assess

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func TestAConsoleEndsOnlyAMinuteAfterItsLastMarkRanOut(t *testing.T) {
	w := newWorld(0)
	mark := func(value string) {
		w.pod("console", "", func(pod *snapshot.Pod) {
			pod.Object.Spec.RestartPolicy, pod.Object.Annotations = corev1.RestartPolicyNever, map[string]string{judge.AnnotationConsole: value}
		})
	}
	newLeader := func() Goal {
		return ConsoleEnded(snapshot.PodRef{Name: "console", UID: "console", Container: "app"}, time.Hour, judge.DefaultWaitLimits())
	}
	goal := newLeader()
	keptUntil := func(second, until int) {
		t.Helper()
		if r := w.assess(goal, second); r.Fatal || !r.LookAgain.Equal(at(until)) {
			t.Errorf("at %d: want it kept until %d, got %s and %v", second, until, r.LookAgain, r.Cause)
		}
	}
	mark("")
	keptUntil(100, 170)
	mark("first")
	keptUntil(169, 239)
	mark("first") // Any other change of the pod is no sign of a caller.
	keptUntil(238, 239)
	goal = newLeader()
	keptUntil(500, 570)
	w.Recovered = at(600)
	keptUntil(601, 670)
	if r := w.assess(goal, 670); !r.Fatal || r.Cause.Reason != judge.Interrupted {
		t.Errorf("got %+v", r)
	}
}
