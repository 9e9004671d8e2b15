package assess

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// probed gives a pod a readiness probe, so that it counts as soon as it is ready.
func probed(pod *snapshot.Pod) { pod.Object.Spec.Containers[0].ReadinessProbe = &corev1.Probe{} }

// watching returns a world whose pods are all ready, and a watch that has first seen them at second 0.
func watching(window Window, pods ...string) (*world, Goal) {
	w := newWorld(int32(len(pods)))
	w.replicaSet("new", "new", int32(len(pods)))
	for _, name := range pods {
		w.pod(name, "new", probed)
	}
	goal := stayUpFor([]Rollout{w.rollout()}, window)
	w.assess(goal, 0)
	return w, goal
}

// restarted makes a pod one that is up again after so many exits, the last at a second.
func restarted(times int32, second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		status, ended := &pod.Object.Status.ContainerStatuses[0], metav1.NewTime(at(second))
		status.RestartCount, status.State.Running.StartedAt = times, ended
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: ended, FinishedAt: ended}
	}
}

// pulled gives a pod the event that shows its kubelet's events getting through.
func pulled(pod *snapshot.Pod) {
	pod.Events = append(pod.Events, judge.Event{Reason: "Pulled", Container: "app", Count: 1})
}

func killedAt(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Events = []judge.Event{{Time: at(second), Reason: "Killing", Container: "app", Message: "Container app failed liveness probe, will be restarted"}}
	}
}

func TestAWatchSucceedsAfterAQuietWindowAndALiveRead(t *testing.T) {
	w, goal := watching(Window{Length: 30 * time.Second}, "a", "b")
	if r := w.assess(goal, 29); r.Met || !r.LookAgain.Equal(at(30)) {
		t.Errorf("just before its end: %+v", r)
	}
	if r := w.assess(goal, 30); !r.Met || !r.NeedsLiveRead || !r.NeedsLiveKills {
		t.Errorf("at its end: %+v", r)
	}
}

func TestAWindowBeginsAgainAfterWhatHappenedBetweenTwoLooks(t *testing.T) {
	for name, change := range map[string]func(*snapshot.Pod){
		"an exit":             restarted(1, 20),
		"a loss of readiness": func(pod *snapshot.Pod) { pod.Object.Status.Conditions[0].LastTransitionTime = metav1.NewTime(at(20)) },
	} {
		w, goal := watching(Window{Length: 30 * time.Second}, "a", "b", "c")
		w.pod("a", "new", probed, change)
		if w.assess(goal, 20).Fatal || w.assess(goal, 49).Met || !w.assess(goal, 50).Met {
			t.Errorf("%s should move the window's end to second 50", name)
		}
	}
}

func TestAWatchFailsAtAThirdExitOrWhenMostPodsHaveExited(t *testing.T) {
	w, goal := watching(Window{Length: 30 * time.Second}, "a")
	w.pod("a", "new", probed, restarted(2, 10))
	want(t, "a lone pod's second exit", w.assess(goal, 10), judge.CrashLoop)
	if r := w.assess(goal, 39); r.AsFailure().Reason != judge.CrashLoop || r.Suspect().Name != "a" || !r.WantsDeadline.NotBefore.IsZero() {
		t.Errorf("a time-out would not name the last cause, or is put off: %+v", r)
	}
	w.pod("a", "new", probed, restarted(3, 39))
	want(t, "its third", w.assess(goal, 39), judge.CrashLoop+"!")

	w, goal = watching(Window{Length: 30 * time.Second}, "a", "b", "c", "d")
	w.pod("a", "new", probed, restarted(1, 10))
	w.pod("b", "new", probed, restarted(1, 10))
	want(t, "half of the pods", w.assess(goal, 10), judge.CrashLoop)
	w.pod("c", "new", probed, restarted(1, 11))
	want(t, "most of them", w.assess(goal, 11), judge.CrashLoop+"!")
}

func TestOnlyExitsSinceTheRolloutCountAsMostPodsExiting(t *testing.T) {
	w, _ := watching(Window{}, "a", "b")
	w.pod("a", "new", probed, restarted(1, 1))
	w.pod("b", "new", probed, restarted(1, 1))
	rollout, window := w.rollout(), Window{Length: 30 * time.Second}
	want(t, "exits before the watch's first look", w.assess(stayUpFor([]Rollout{rollout}, window), 2), judge.CrashLoop+"!")

	rollout.Seen = map[types.UID]int32{"a": 1, "b": 1}
	goal := stayUpFor([]Rollout{rollout}, window)
	if w.assess(goal, 2).Fatal || !w.assess(goal, 32).Met {
		t.Error("pods that had recovered before the rollout was complete failed the watch")
	}
}

func TestARolloutThatWaitsForOthersCanOnlyFail(t *testing.T) {
	w, _ := watching(Window{}, "a")
	goal := WatchUntilStopped(Watched{Rollout: w.rollout(), Limits: judge.DefaultWaitLimits()})
	want(t, "while it is well", w.assess(goal, 1000), "waiting")
	w.pod("a", "new", probed, restarted(3, 1001))
	want(t, "at a third exit", w.assess(goal, 1001), judge.CrashLoop+"!")
}

func TestAKillCountsFromItsEventButNotAgainstTheNextRun(t *testing.T) {
	w, goal := watching(Window{Length: 30 * time.Second}, "a")
	w.pod("a", "new", probed, killedAt(25))
	want(t, "while it still shows as running", w.assess(goal, 30), judge.LivenessFailed)
	w.pod("a", "new", probed, restarted(1, 40), killedAt(40))
	w.assess(goal, 40)
	want(t, "a window after its restart", w.assess(goal, 70), "met")
}

func TestAPodThatTheClusterTakesAwayOnlyDelaysAWatch(t *testing.T) {
	w, goal := watching(Window{Length: 30 * time.Second}, "a", "b")
	w.pod("a", "new", probed, deletedAt(300))
	w.pod("b", "new", probed, evicted("The node was drained"))
	want(t, "with both gone", w.assess(goal, 20), "waiting")
	w.pod("c", "new", probed)
	w.pod("d", "new", probed)
	if r := w.assess(goal, 200); r.Met || !r.WantsDeadline.NotBefore.After(at(230)) {
		t.Errorf("with their replacements: %+v", r)
	}
	want(t, "a window later", w.assess(goal, 230), "met")
}

func TestTheDefaultWindowOutlastsALivenessProbe(t *testing.T) {
	for startup, end := range map[*corev1.Probe]int{nil: 5 + 20 + (10+1)*4, {}: 9 + 20 + (10+1)*4} {
		w, goal := watching(Window{Length: 30 * time.Second, OutlastsLiveness: true}, "a")
		w.pod("a", "new", probed, func(pod *snapshot.Pod) {
			pulled(pod)
			app, status := &pod.Object.Spec.Containers[0], &pod.Object.Status
			app.LivenessProbe, app.StartupProbe = &corev1.Probe{InitialDelaySeconds: 20}, startup
			status.ContainerStatuses[0].State.Running.StartedAt, status.ContainerStatuses[0].Started = metav1.NewTime(at(5)), new(true)
			status.Conditions = append(status.Conditions, corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at(9))})
		})
		if w.assess(goal, end-1).Met || !w.assess(goal, end).Met {
			t.Errorf("with the startup probe %v, the window should end at second %d", startup, end)
		}
	}
}

// watchOfTwo returns a world with the ready types web and worker, of which only worker may not restart, and a watch that has seen them.
func watchOfTwo() (*world, Goal) {
	w, worker, strict := newWorld(1), Rollout{Name: "worker", UID: "worker", Template: "new", Replicas: 1}, judge.DefaultWaitLimits()
	strict.MaxRestarts = 0
	w.Deployments["worker"] = &snapshot.Deployment{Meta: snapshot.Meta{Name: "worker", UID: "worker"}, Template: "new", Replicas: 1, Observed: true}
	w.replicaSet("of web", "new", 1)
	w.replicaSet("of worker", "new", 1).Owner = "worker"
	w.pod("a", "of web", probed)
	w.pod("b", "of worker", probed)
	goal := StayUp(Watch{Window: Window{Length: time.Minute}, Rollouts: []Watched{
		{AppType: "web", Rollout: w.rollout(), Limits: judge.DefaultWaitLimits()}, {AppType: "worker", Rollout: worker, Limits: strict},
	}})
	w.assess(goal, 0)
	return w, goal
}

func TestAWatchJudgesEachRolloutByItsOwnLimitsAndNamesTheOneAtFault(t *testing.T) {
	for name, tt := range map[string]struct {
		change           func(*world)
		outcome, appType string
	}{
		"web exits":               {func(w *world) { w.pod("a", "of web", probed, upSince(9, 1)) }, "CrashLoop", "web"},
		"worker exits":            {func(w *world) { w.pod("b", "of worker", probed, upSince(9, 1)) }, "CrashLoop!", "worker"},
		"worker is removed":       {func(w *world) { delete(w.Deployments, "worker") }, "Interrupted!", "worker"},
		"worker is refused a pod": {func(w *world) { w.remove("b"); w.ReplicaSets["of worker"].Failure = fullQuota }, "QuotaExceeded", "worker"},
		"nothing happens":         {func(*world) {}, "waiting", ""},
	} {
		w, goal := watchOfTwo()
		tt.change(w)
		r := w.assess(goal, 10)
		want(t, name, r, tt.outcome)
		if got := r.AsFailure().AppType; got != tt.appType {
			t.Errorf("%s: the failure is that of %q", name, got)
		}
	}
}

func TestALivenessProbeLengthensAWatch(t *testing.T) {
	probes := []*corev1.Probe{nil, {InitialDelaySeconds: 16}}
	for name, tt := range map[string]struct {
		watch    Watch
		allowed  time.Duration
		lastLine string
	}{
		"a stated window": {Watch{Window: Window{Length: 10 * time.Second}, Rollouts: []Watched{{LivenessProbes: probes}}}, 30, "waiting to stay up and ready for 10s"},
		"the default":     {Watch{Window: Window{10 * time.Second, true}, Rollouts: []Watched{{LivenessProbes: probes}}}, 180, "and until each has had the 60s"},
		"a new probe":     {Watch{Rollouts: []Watched{{Rollout: Rollout{NewLiveness: 20}}}}, 60, "a liveness probe is new"},
	} {
		allowed, lines := tt.watch.TimeAllowed(time.Minute), tt.watch.Announce("waiting")
		if allowed != time.Minute+tt.allowed*time.Second || !strings.HasPrefix(lines[len(lines)-1], tt.lastLine) {
			t.Errorf("%s: got %s, and %q", name, allowed, lines)
		}
	}
}
