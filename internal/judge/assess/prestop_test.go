package assess

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func withScript(pod *snapshot.Pod) {
	pod.Object.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
}

func withDrain(pod *snapshot.Pod) {
	pod.Object.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 300}}}
}

func hookFailed(pod *snapshot.Pod) {
	pod.Events = append(pod.Events, judge.Event{Reason: "FailedPreStopHook", Container: "app", Message: "curl -u admin:hunter2 has failed"})
}

func TestARolloutLingersOnlyForAHookThatMayFail(t *testing.T) {
	type changes = []func(*snapshot.Pod)
	for name, tt := range map[string]struct {
		oldPods changes
		until   time.Time
		warned  bool
	}{
		"no hook":                      {changes{deletedAt(20)}, time.Time{}, false},
		"a drain, even one cut short":  {changes{deletedAt(20), withDrain, hookFailed}, time.Time{}, false},
		"a hook that has just begun":   {changes{deletedAt(20), withScript}, at(24), false},
		"one that has run for a while": {changes{deletedAt(10), withScript}, at(16), false},
		"an API server that is ahead":  {changes{deletedAt(90), withScript}, at(24), false},
		"a container that is down":     {changes{deletedAt(20), withScript, inState(corev1.ContainerState{})}, time.Time{}, false},
		"a hook that has failed":       {changes{deletedAt(20), withScript, hookFailed}, time.Time{}, true},
		"pods of an earlier job":       {changes{deletedAt(-10), withScript, hookFailed}, time.Time{}, false},
	} {
		w := newWorld(1)
		w.replicaSet("new", "new", 1)
		w.replicaSet("old", "old", 0)
		w.pod("new-1", "new")
		w.pod("old-1", "old", tt.oldPods...)
		w.pod("old-2", "old", tt.oldPods...)
		for _, goal := range []Goal{RolledOut(w.rollout(), judge.DefaultWaitLimits()), RolledBack(w.rollout(), judge.DefaultWaitLimits())} {
			w.assess(goal, 20)
			r := w.assess(goal, 21)
			if !r.Met || r.NeedsLiveRead || !r.LingerUntil.Equal(tt.until) || (len(r.FailedHooks) == 1) != tt.warned || len(r.FailedHooks) > 1 {
				t.Errorf("%s: got %+v", name, r)
			}
		}
	}
}

func TestAFailedHooksWarningQuotesNoEvent(t *testing.T) {
	w := newWorld(0)
	w.pod("bare", "", deletedAt(1), withScript, hookFailed)
	warnings := w.assess(FewLeft(0, FailOnStuck), 2).FailedHooks
	if len(warnings) != 1 || warnings[0].Reason != judge.PreStopFailed || strings.Contains(warnings[0].Message, "hunter2") {
		t.Errorf("got %+v", warnings)
	}
}
