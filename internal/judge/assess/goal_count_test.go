package assess

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func TestAWaitGivesTimeForAReplacementOnlyToAPodThatEndedBeforeIt(t *testing.T) {
	oneOff := func(pod *snapshot.Pod) { pod.Object.Spec.RestartPolicy = corev1.RestartPolicyNever }
	exited := inState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 3}})
	for _, endedBefore := range []bool{true, false} {
		w, goal := newWorld(0), EnoughReady(1, judge.DefaultWaitLimits())
		if w.pod("a", "", oneOff, starting); endedBefore {
			w.pod("a", "", oneOff, exited)
		}
		w.assess(goal, 0)
		w.pod("a", "", oneOff, exited, func(pod *snapshot.Pod) { pod.Object.Status.Phase = corev1.PodFailed })
		if r := w.assess(goal, 1); r.Cause == nil || r.Fatal == endedBefore {
			t.Errorf("ended before the wait: %t; fatal: %t; cause: %+v", endedBefore, r.Fatal, r.Cause)
		}
	}
}

func TestAWaitNamesTheRefusalOfAPausedDeploymentThatStillMakesPods(t *testing.T) {
	for template, outcome := range map[string]string{"new": "QuotaExceeded", "old": "waiting"} {
		w := newWorld(1)
		w.deployment.Paused = true
		w.replicaSet("set", template, 1).Failure = fullQuota
		want(t, "a ReplicaSet of template "+template, w.assess(EnoughReady(1, judge.DefaultWaitLimits()), 1), outcome)
	}
}

func TestATimeOutSaysWhetherThePodThatIsLeftHasBeenDeleted(t *testing.T) {
	for says, change := range map[string]func(*snapshot.Pod){"pod a is still stopping": deletedAt(30), "nothing has deleted pod a": starting} {
		w := newWorld(0)
		w.pod("a", "", change)
		if cause := w.assess(FewLeft(0, FailOnStuck), 1).AsFailure(); !strings.HasSuffix(cause.Message, says) {
			t.Errorf("got %q, want it to end in %q", cause.Message, says)
		}
	}
}

func TestOfPodsEvictedInTheSameSecondTheSameOneIsAlwaysBlamed(t *testing.T) {
	w, goal := newWorld(1), EnoughReady(1, judge.DefaultWaitLimits())
	w.replicaSet("own", "new", 1)
	var r *Result
	for second, name := range []string{"b", "a", "c"} {
		w.pod(name, "own", evicted(`Usage of EmptyDir volume "cache" exceeds the limit "1Mi". `))
		r = w.assess(goal, second)
	}
	for look := range 20 {
		if want(t, fmt.Sprint("look ", look), r, "Evicted!"); r.Suspect().Name != "a" {
			t.Fatalf("it blames pod %s", r.Suspect().Name)
		}
		r = w.assess(goal, 3)
	}
}

func TestReadyPodsCountsOnlyTheReadyPodsOfOneTemplate(t *testing.T) {
	w := newWorld(2)
	w.replicaSet("own", "new", 2)
	w.replicaSet("old", "old", 1)
	w.pod("ready", "own")
	w.pod("starting", "own", starting)
	w.pod("older", "old")
	w.pod("bare", "")
	if got := ReadyPods(w.Snapshot, "web", "new"); got != 1 {
		t.Errorf("got %d, want 1", got)
	}
}
