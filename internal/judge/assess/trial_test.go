package assess

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// rollingOut returns a world whose pods are all starting, and a rollout that has first seen them at second 0.
func rollingOut(pods ...string) (*world, Goal) {
	w := newWorld(int32(len(pods)))
	w.replicaSet("new", "new", int32(len(pods)))
	for _, name := range pods {
		w.pod(name, "new", probed, notReadySince(0))
	}
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	w.assess(goal, 0)
	return w, goal
}

// notReadySince makes a pod one that its node took on at second 0. It has been ready if second is later.
func notReadySince(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		starting(pod)
		pod.Object.Status.StartTime = new(metav1.NewTime(at(0)))
		pod.Object.Status.Conditions[0] = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(at(second))}
	}
}

func readySince(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Object.Status.Conditions[0].LastTransitionTime = metav1.NewTime(at(second))
	}
}

// takeOver makes the next look a new leader's first.
func (w *world) takeOver() { w.tracker = nil }

func TestAnExitOfAReadyPodCallsForAQuietWindowAlsoAfterATakeover(t *testing.T) {
	w, goal := rollingOut("a", "b", "c")
	w.pod("a", "new", probed)
	w.assess(goal, 5)
	w.pod("a", "new", probed, restarted(1, 10))
	rollout := w.rollout()
	stored := *w.assess(goal, 10).Exits

	// A leader that died before it had stored the exit leaves the next one only the pods to go by.
	for name, exits := range map[string]Exits{"stored": stored, "not stored": {}} {
		w.pod("b", "new", probed)
		w.pod("c", "new", probed)
		w.takeOver()
		rollout.Exits = exits
		goal = RolledOut(rollout, judge.DefaultWaitLimits())
		if r := w.assess(goal, 100); r.Met || r.Stage != StageWatching || !r.WantsDeadline.NotBefore.After(at(130)) {
			t.Errorf("%s: with all pods ready: %+v", name, r)
		}
		want(t, name+": just before the window's end", w.assess(goal, 129), "waiting")
		want(t, name+": at its end", w.assess(goal, 130), "met")
	}
}

func TestMostPodsAreCountedAmongThoseThatHaveBeenReady(t *testing.T) {
	w, goal := rollingOut("a", "b", "c", "d", "e", "f", "g", "h")
	for _, name := range []string{"a", "b", "c"} {
		w.pod(name, "new", probed)
	}
	w.pod("d", "new", probed, notReadySince(0), restarted(1, 4))
	w.assess(goal, 5)
	w.pod("a", "new", probed, restarted(1, 20))
	r := w.assess(goal, 20)
	want(t, "one crash, and an exit before a pod was ready", r, judge.CrashLoop)

	rollout := w.rollout()
	rollout.Exits = *r.Exits
	w.takeOver()
	goal = RolledOut(rollout, judge.DefaultWaitLimits())
	w.assess(goal, 21)
	w.pod("b", "new", probed, restarted(1, 22))
	want(t, "two of three, around a takeover", w.assess(goal, 22), judge.CrashLoop+"!")
}

func TestAPodThatIsReadyAgainAtFirstSightIsNotHeldToHaveCrashed(t *testing.T) {
	w, _ := rollingOut("a", "b")
	w.pod("a", "new", probed, restarted(1, 5))
	w.pod("b", "new", probed, restarted(1, 5))
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	if w.assess(goal, 6).Fatal || !w.assess(goal, 36).Met {
		t.Error("exits that may have come before the pods were ready should only take a quiet window")
	}
}

func TestAnExitFromBeforeTheJobCallsForNoWindow(t *testing.T) {
	w, _ := rollingOut("a")
	w.pod("a", "new", probed, restarted(1, -60), func(pod *snapshot.Pod) { pod.Object.CreationTimestamp = metav1.NewTime(at(-600)) })
	w.takeOver()
	want(t, "a kept pod", w.assess(RolledOut(w.rollout(), judge.DefaultWaitLimits()), 1), "met")
}

func TestAnExitJustBeforeTheJobCallsForAWindow(t *testing.T) {
	w, _ := rollingOut("a")
	w.pod("a", "new", probed, restarted(1, -45), readySince(-2), func(pod *snapshot.Pod) { pod.Object.CreationTimestamp = metav1.NewTime(at(-600)) })
	w.takeOver()
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	if w.assess(goal, 1).Met || !w.assess(goal, 31).Met {
		t.Error("a kept pod that has only just come back should stay up for 30 s")
	}
}

func TestAnEarlyExitThatIsReportedLateIsNoCrashOfAReadyPod(t *testing.T) {
	w, _ := rollingOut("a", "b")
	w.minReady = 5
	w.pod("a", "new", readySince(1))
	w.pod("b", "new", readySince(1))
	w.pod("c", "new", starting)
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	w.assess(goal, 1)
	if r := w.assess(goal, 10); r.Progress.Ready != 2 {
		t.Fatalf("both should seem to have stayed ready: %+v", r)
	}
	w.pod("a", "new", restarted(1, 3))
	w.pod("b", "new", restarted(1, 3))
	if r := w.assess(goal, 14); r.Fatal || !r.Exits.NeedQuiet {
		t.Errorf("they only need a quiet window: %+v", r)
	}
}

func TestAShortWatchLastsThirtySecondsAfterAnExit(t *testing.T) {
	for _, length := range []time.Duration{0, 5 * time.Second} {
		w, goal := watching(Window{Length: length}, "a")
		w.pod("a", "new", probed, restarted(1, 3))
		if w.assess(goal, 3).Met || w.assess(goal, 32).Met || !w.assess(goal, 33).Met {
			t.Errorf("a window of %s should end at second 33", length)
		}
	}
}

func TestOnlyAnAutoscalersScaleToZeroIsNoInterruption(t *testing.T) {
	for name, goalOf := range map[string]func(*world) Goal{
		"a rollout": func(w *world) Goal { return RolledOut(w.rollout(), judge.DefaultWaitLimits()) },
		"a check":   func(w *world) Goal { return w.foreign().Settled() },
		"a watch":   func(w *world) Goal { return stayUpFor([]Rollout{w.rollout()}, Window{Length: time.Second}) },
	} {
		for autoscaler, outcome := range map[string]string{"": "Interrupted!", "keda-hpa-web": "met"} {
			w := newWorld(1)
			goal := goalOf(w)
			w.deployment.Replicas = 0
			if r := w.assess(goal, 1); r.WantsAutoscalerOf == nil || r.Met || r.Fatal {
				t.Fatalf("%s, before it knows of the autoscaler: %+v", name, r)
			}
			w.tracker.Autoscalers["web"] = autoscaler
			w.assess(goal, 1)
			r := w.assess(goal, 2)
			want(t, name, r, outcome)
			if warned := slices.ContainsFunc(r.Warnings, func(w judge.Warning) bool { return w.Reason == judge.NoPodsStarted }); warned != r.Met {
				t.Errorf("%s: the warnings are %v", name, r.Warnings)
			}
		}
	}
}

func TestAWindowBeginsAgainAfterAnOutageAndLastsUntilNodesHaveReported(t *testing.T) {
	for length, end := range map[int]int{5: 4 + 30, 60: 4 + 60} {
		w, goal := watching(Window{Length: time.Duration(length) * time.Second}, "a")
		w.OutageEnded = at(4)
		if r := w.assess(goal, end-1); r.Met || !r.WantsDeadline.NotBefore.After(at(end)) || !w.assess(goal, end).Met {
			t.Errorf("a window of %d s should end at second %d: %+v", length, end, r)
		}
	}
}

func TestMinReadyBeginsAgainOnlyIfAnOutageMayHaveOverlappedIt(t *testing.T) {
	for name, tt := range map[string]struct{ ready, end int }{
		"ready before the outage": {8, 20 + 30}, "ready after it": {22, 28}, "ready long before the job": {-600, 23},
	} {
		w := newWorld(1)
		w.minReady, w.OutageEnded = 5, at(20)
		w.replicaSet("new", "new", 1)
		w.pod("a", "new", readySince(tt.ready))
		goal, second := ScaledUp(w.rollout(), judge.DefaultWaitLimits()), 23
		for second < 100 && !w.assess(goal, second).Met {
			second++
		}
		if second != tt.end {
			t.Errorf("%s: met at second %d, want %d", name, second, tt.end)
		}
	}
}

func TestAContainerThatIsNotRestartedCrashLoopsThroughItsPods(t *testing.T) {
	for code, phase := range map[int32]corev1.PodPhase{0: corev1.PodSucceeded, 3: corev1.PodFailed} {
		ended := func(pod *snapshot.Pod) {
			inState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.NewTime(at(1))}})(pod)
			pod.Object.Spec.Containers[0].RestartPolicy = new(corev1.ContainerRestartPolicyNever)
			pod.Object.Status.Phase, pod.Object.Status.Conditions = phase, nil
		}
		w, goal := rollingOut("a")
		for n, name := range []string{"a", "b", "c"} {
			w.pod(name, "new", ended)
			want(t, fmt.Sprintf("exit %d of pod %s", code, name), w.assess(goal, 10+n), []string{"CrashLoop", "CrashLoop", "CrashLoop!"}[n])
		}
	}
}
