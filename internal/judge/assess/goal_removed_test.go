package assess

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func (w *world) remove(pod types.UID) {
	delete(w.Pods, pod)
	w.Changed = append(w.Changed, pod)
}

func TestADeploymentIsRemovedOnlyWithAllThatItOwned(t *testing.T) {
	w, goal := newWorld(1), Removed(Deleted{Deployments: []types.UID{"web"}}, FailOnStuck)
	w.replicaSet("set", "new", 1)
	w.pod("a", "set")
	w.pod("bare", "")
	want(t, "at first", w.assess(goal, 0), "waiting")
	delete(w.Deployments, "web")
	delete(w.ReplicaSets, "set")
	w.pod("a", "set", deletedAt(30))
	if got := w.assess(goal, 39).AsFailure(); got.Message != "time ran out with 1 pod left: pod a is still stopping" {
		t.Errorf("while its pod stops, a time-out is %v", got)
	}
	want(t, "once its pod is overdue", w.assess(goal, 40), "TerminationStuck!")
	w.remove("a")
	want(t, "with only another's pod left", w.assess(goal, 41), "met")
	w.replicaSet("orphan", "new", 1).Owner = ""
	want(t, "with a ReplicaSet that has no owner", w.assess(goal, 42), "TerminationStuck!")
}

func TestAPodThatIsDeletedLateGetsItsWholeGracePeriod(t *testing.T) {
	w := newWorld(0)
	w.pod("a", "", deletedAt(100))
	r := w.assess(WithinGracePeriods(FewLeft(0, FailOnStuck)), 70)
	if r.Met || r.WantsDeadline.Allowance != 30*time.Second || !r.WantsDeadline.NotBefore.Equal(at(110)) {
		t.Errorf("got %+v", r.WantsDeadline)
	}
}

func TestAScaleWaitsForItsSurplusPod(t *testing.T) {
	for name, goalOf := range map[string]func(Rollout, StuckPods) Goal{
		"down":  ScaledDown,
		"again": func(r Rollout, stuck StuckPods) Goal { return ScaledAgain(r, stuck, at(0), judge.DefaultWaitLimits()) },
	} {
		w := newWorld(1)
		w.replicaSet("set", "new", 1)
		w.pod("kept", "set")
		w.pod("surplus", "set", deletedAt(30))
		goal := goalOf(w.rollout(), FailOnStuck)
		want(t, name+", while it stops", w.assess(goal, 1), "waiting")
		want(t, name+", once it is stuck", w.assess(goal, 40), "TerminationStuck!")
		if r := w.assess(goalOf(w.rollout(), IgnoreStuck), 40); !r.Met || len(r.Warnings) != 1 {
			t.Errorf("%s, ignoring it: %+v", name, r)
		}
		w.deployment.Replicas = 2
		want(t, name+", overruled", w.assess(goal, 41), "Interrupted!")
	}
}

func TestAScaleToZeroWaitsForThePodsOfADeploymentThatIsGone(t *testing.T) {
	w := newWorld(0)
	w.pod("left", "gone")
	goal := ScaledAway([]*snapshot.Pod{w.Pods["left"]}, FailOnStuck)
	want(t, "while it is there", w.assess(goal, 0), "waiting")
	w.remove("left")
	want(t, "once it is gone", w.assess(goal, 1), "met")
}

func TestARollbackIsDoneOnlyOnceTheControllerHasSeenIt(t *testing.T) {
	for observed, outcome := range map[bool]string{false: "waiting", true: "met"} {
		w := newWorld(1)
		w.deployment.Observed = observed
		w.replicaSet("set", "new", 1)
		w.pod("a", "set")
		want(t, fmt.Sprint("observed: ", observed), w.assess(RolledBack(w.rollout(), judge.DefaultWaitLimits()), 1), outcome)
	}
}
