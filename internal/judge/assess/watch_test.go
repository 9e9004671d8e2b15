package assess

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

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
