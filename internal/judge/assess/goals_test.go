package assess

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// These tests build the states that the test cluster cannot be made to show at will. The replays cover the rest.

func at(seconds int) time.Time { return time.Date(2026, 1, 1, 12, 0, seconds, 0, time.UTC) }

// world is Deployment "web" with the template "new", and a wait that began at second 0.
type world struct {
	snapshot.Snapshot
	deployment *snapshot.Deployment
	minReady   int32
	began      time.Time
	// tracker is that of the goal that was last assessed.
	tracker *Tracker
}

func newWorld(replicas int32) *world {
	d := &snapshot.Deployment{Meta: snapshot.Meta{Name: "web", UID: "web"}, Template: "new", Shape: "shape", Replicas: replicas, Observed: true}
	w := &world{deployment: d, began: at(0)}
	w.Pods, w.Deployments, w.ReplicaSets = map[types.UID]*snapshot.Pod{}, map[types.UID]*snapshot.Deployment{"web": d}, map[types.UID]*snapshot.ReplicaSet{}
	return w
}

func (w *world) rollout() Rollout {
	return Rollout{Name: "web", UID: "web", Template: "new", Shape: "shape", Replicas: w.deployment.Replicas, MinReady: w.minReady}
}

// foreign follows the Deployment as someone else's.
func (w *world) foreign() *Foreign {
	w.adapt()
	return NewForeign(w.Workloads["web"].(kinds.Workload))
}

func (w *world) adapt() {
	d, workload := w.deployment, kinds.Deployment(w.deployment)
	workload.Spec = kinds.Spec{Kind: "Deployment", Template: d.Template, Shape: d.Shape, Replicas: d.Replicas, Pod: &corev1.PodSpec{}}
	workload.AddTo(&w.Snapshot)
}

func (w *world) replicaSet(uid types.UID, template string, replicas int32) *snapshot.ReplicaSet {
	w.ReplicaSets[uid] = &snapshot.ReplicaSet{Meta: snapshot.Meta{Name: string(uid), UID: uid, Owner: "web"}, Template: template, Replicas: replicas}
	return w.ReplicaSets[uid]
}

// pod adds or replaces a pod that is ready, but for the changes.
func (w *world) pod(name string, owner types.UID, changes ...func(*snapshot.Pod)) {
	pod := &snapshot.Pod{Meta: snapshot.Meta{Name: name, UID: types.UID(name), Owner: owner}, Replicated: owner != "", Object: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(at(0))},
		Spec:       corev1.PodSpec{NodeName: "node", RestartPolicy: corev1.RestartPolicyAlways, Containers: []corev1.Container{{Name: "app", Image: "shop:v2"}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "app", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		},
	}}
	for _, change := range changes {
		change(pod)
	}
	w.Pods[pod.UID], w.Changed = pod, append(w.Changed, pod.UID)
}

func (w *world) assess(goal Goal, second int) *Result {
	if w.tracker == nil || w.tracker.goal.policy != goal.policy {
		w.tracker, w.Changed = NewTracker(goal, w.began), slices.Collect(maps.Keys(w.Pods))
	}
	if w.Workloads != nil {
		w.adapt()
	}
	r := w.tracker.Assess(w.Snapshot, at(second))
	w.Changed = nil
	return &r
}

func stayUpFor(rollouts []Rollout, window Window) Goal {
	watch := Watch{Window: window}
	for _, rollout := range rollouts {
		watch.Rollouts = append(watch.Rollouts, Watched{AppType: rollout.Name, Rollout: rollout, Limits: judge.DefaultWaitLimits()})
	}
	return StayUp(watch)
}

func starting(pod *snapshot.Pod) { pod.Object.Status.ContainerStatuses[0].Ready = false }

func unschedulable(pod *snapshot.Pod) {
	pod.Object.Spec.NodeName = ""
	pod.Object.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/1 nodes are available: 1 Insufficient cpu.",
	}}}
}

func deletedAt(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) { pod.Object.DeletionTimestamp = new(metav1.NewTime(at(second))) }
}

func inState(state corev1.ContainerState) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Object.Status.ContainerStatuses[0] = corev1.ContainerStatus{Name: "app", State: state}
	}
}

func evicted(message string) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Object.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: message}
	}
}

// want checks a result against "met", "waiting", or a reason, which ends in "!" if it is fatal.
func want(t *testing.T, when string, r *Result, want string) {
	t.Helper()
	got := "waiting"
	switch {
	case r.Met:
		got = "met"
	case r.Fatal:
		got = r.Cause.Reason + "!"
	case r.Cause != nil:
		got = r.Cause.Reason
	}
	if got != want {
		t.Errorf("%s: got %s, want %s; cause: %+v", when, got, want, r.Cause)
	}
}

func TestARolloutIsDoneOnlyWithExactlyItsOwnPods(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"a surplus pod is starting":   func(w *world) { w.pod("a", "own"); w.pod("b", "own", starting) },
		"a surplus pod is ready":      func(w *world) { w.pod("a", "own"); w.pod("b", "own") },
		"an older pod still serves":   func(w *world) { w.pod("a", "own"); w.replicaSet("old", "old", 0); w.pod("b", "old") },
		"an older set may make a pod": func(w *world) { w.pod("a", "own"); w.replicaSet("old", "old", 1) },
		"the ready pod is a twin's":   func(w *world) { w.replicaSet("twin", "new", 0); w.pod("a", "twin") },
		"the ready pod is no one's":   func(w *world) { w.pod("a", "") },
		"the ready pod is being evicted": func(w *world) {
			w.pod("a", "own", func(pod *snapshot.Pod) { pod.Events = []judge.Event{{Reason: "Evicted"}} })
		},
	} {
		w := newWorld(1)
		w.replicaSet("own", "new", 1)
		arrange(w)
		want(t, name, w.assess(RolledOut(w.rollout(), judge.DefaultWaitLimits()), 1), "waiting")
	}
}

func TestAChangeOfTheTemplateIsFollowedOnlyIfItKeepsItsShape(t *testing.T) {
	for shape, outcome := range map[string]string{"shape": "met", "another": "Interrupted!"} {
		w := newWorld(1)
		goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
		w.deployment.Generation, w.deployment.Template, w.deployment.Shape = 1, "restarted", shape
		w.replicaSet("own", "restarted", 1)
		w.pod("a", "own")
		want(t, shape, w.assess(goal, 1), outcome)
	}
}

func TestThereIsNoLackOfRoomWhileANewPodIsAboutToReplaceAnOld(t *testing.T) {
	for hasOlderPods, outcome := range map[bool]string{true: "Unschedulable", false: "Unschedulable!"} {
		w := newWorld(2)
		goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
		w.deployment.HasOlderPods = hasOlderPods
		w.replicaSet("own", "new", 2)
		w.pod("a", "own", starting)
		w.pod("b", "own", unschedulable)
		w.assess(goal, 0)
		r := w.assess(goal, 100)
		if want(t, fmt.Sprint("older pods: ", hasOlderPods), r, outcome); hasOlderPods && r.Suspect().Name != "a" {
			t.Errorf("a time-out would blame pod %s: %+v", r.Suspect().Name, r.AsFailure())
		}
		if w.pod("a", "own"); hasOlderPods {
			w.assess(goal, 101)
			want(t, "59 s after the last room was made", w.assess(goal, 160), "Unschedulable")
			want(t, "a second later", w.assess(goal, 161), "Unschedulable!")
		}
	}
}

func TestAnOutageRestartsAGraceThatHasRunOut(t *testing.T) {
	w := newWorld(1)
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	w.replicaSet("own", "new", 1)
	w.pod("a", "own", unschedulable)
	w.assess(goal, 0)
	want(t, "after the grace", w.assess(goal, 60), "Unschedulable!")
	w.Recovered = at(70)
	want(t, "after an outage", w.assess(goal, 70), "Unschedulable")
}

func TestOnlyEvictionsForThePodsOwnUseCount(t *testing.T) {
	const low = "The node was low on resource: memory. "
	for message, outcome := range map[string]string{
		low + "Container app was using 900Mi, request is 64Mi, has larger consumption of memory. ": "Evicted!",
		`Usage of EmptyDir volume "cache" exceeds the limit "1Mi". `:                               "Evicted!",
		low: "met",
		"Pod was rejected: The node had condition: [DiskPressure]. ": "met",
	} {
		w := newWorld(1)
		goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
		w.replicaSet("own", "new", 1)
		w.pod("before", "own", evicted(message), func(pod *snapshot.Pod) { pod.Object.CreationTimestamp.Time = at(-60) })
		w.pod("a", "own", evicted(message))
		w.pod("b", "own", evicted(message))
		w.pod("ready", "own")
		want(t, "two of "+message, w.assess(goal, 1), "met")
		delete(w.Pods, "a") // The garbage collector takes an evicted pod.
		w.Changed = append(w.Changed, "a")
		w.pod("c", "own", evicted(message))
		want(t, "three of "+message, w.assess(goal, 2), outcome)
	}
}

func TestADeniedPullGetsItsGraceIfAnotherOfTheJobsPodsHasTheImage(t *testing.T) {
	const said = `failed to pull and unpack image "shop:v2": pull access denied`
	for owner, outcome := range map[types.UID]string{"own": "ImagePullDenied", "old": "ImagePullDenied!"} {
		w := newWorld(2)
		w.replicaSet("own", "new", 2)
		w.replicaSet("old", "old", 1)
		w.pod("has-it", owner)
		w.pod("denied", "own", inState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: said}}),
			func(pod *snapshot.Pod) {
				pod.Events = []judge.Event{{Reason: "Failed", Container: "app", Count: 2, Message: `Failed to pull image "shop:v2": ` + said}}
			})
		want(t, "pulled by a pod of "+string(owner), w.assess(RolledOut(w.rollout(), judge.DefaultWaitLimits()), 20), outcome)
	}
}

const fullQuota = `pods "web-1" is forbidden: exceeded quota: small, requested: pods=1, used: pods=1, limited: pods=1`

func TestAWaitDoesNotFailOnARefusalFromBeforeIt(t *testing.T) {
	for second, outcome := range map[int]string{-30: "Rejected", 3: "Rejected!"} {
		const denied = `admission webhook "policy" denied the request: no`
		w, goal := newWorld(1), EnoughReady(1, judge.DefaultWaitLimits())
		rs := w.replicaSet("own", "new", 1)
		rs.Failure, rs.FailingSince = fullQuota, at(-60)
		w.assess(goal, 0)
		if r := w.assess(goal, 5); r.WantsEventsOf != &rs.Meta {
			t.Fatalf("it does not ask for the ReplicaSet's events: %+v", r)
		}
		w.tracker.Events["own"] = LiveEvents{ReadAt: at(5), Events: []judge.Event{{Time: at(second), Reason: "FailedCreate", Message: "Error creating: " + denied}}}
		r := w.assess(goal, 5)
		if want(t, fmt.Sprint("last refused at ", second), r, outcome); r.Cause.Message != denied {
			t.Errorf("the message: %s", r.Cause.Message)
		}
	}
}

func TestAQuotaFailsNoRolloutBeforeItsReplicaSetHasTriedAgain(t *testing.T) {
	w := newWorld(1)
	limits := judge.DefaultWaitLimits()
	limits.Grace.Quota = 0
	goal := RolledOut(w.rollout(), limits)
	w.replicaSet("own", "new", 1).Failure = fullQuota
	w.pod("old", "", deletedAt(60))
	want(t, "while a pod stops", w.assess(goal, 50), "QuotaExceeded")
	delete(w.Pods, "old")
	w.Changed = []types.UID{"old"}
	for _, look := range []struct {
		second  int
		retry   bool
		outcome string
	}{{51, false, "QuotaExceeded"}, {52, true, "QuotaExceeded"}, {54, false, "QuotaExceeded"}, {55, false, "QuotaExceeded!"}} {
		r := w.assess(goal, look.second)
		if want(t, fmt.Sprint("at ", look.second), r, look.outcome); r.WantsReplicaSetWoken != look.retry {
			t.Errorf("at %d it wants a retry: %t", look.second, r.WantsReplicaSetWoken)
		}
	}
}

func TestAWaitForFewPodsFailsEarlyOnlyIfTheStuckOnesAreTooMany(t *testing.T) {
	w := newWorld(0)
	w.pod("stuck", "", deletedAt(0))
	w.pod("going", "", deletedAt(30))
	want(t, "one may stay", w.assess(FewLeft(1, FailOnStuck), 20), "TerminationStuck")
	want(t, "none may stay", w.assess(FewLeft(0, FailOnStuck), 20), "TerminationStuck!")
	want(t, "a stuck pod counts as gone", w.assess(FewLeft(1, IgnoreStuck), 20), "met")
	w.Recovered = at(15)
	want(t, "just after an outage", w.assess(FewLeft(0, FailOnStuck), 20), "waiting")
}

func TestAnExitCodeThatTheNodeMadeUpIsNotTheCommands(t *testing.T) {
	for reason, code := range map[string]int32{"ContainerStatusUnknown": 137, "Unknown": 255} {
		w := newWorld(0)
		w.pod("one", "", inState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code}}), func(pod *snapshot.Pod) {
			pod.Object.Spec.RestartPolicy, pod.Object.Status.Phase = corev1.RestartPolicyNever, corev1.PodFailed
		})
		r := w.assess(CommandEnded(snapshot.PodRef{UID: "one"}, time.Hour, judge.DefaultWaitLimits()), 1)
		if want(t, reason, r, "Interrupted!"); r.ExitCode != nil || !strings.Contains(r.Cause.Message, "lost track") {
			t.Errorf("%s: %+v, with exit code %v", reason, r.Cause, r.ExitCode)
		}
	}
}

func TestEachRoundOfARolloutThatLacksRoomGetsItsOwnTime(t *testing.T) {
	w := newWorld(3)
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	w.deployment.HasOlderPods = true
	w.replicaSet("own", "new", 3)
	w.pod("a", "own", starting)
	w.pod("b", "own", unschedulable)
	if r := w.assess(goal, 0); !r.WantsDeadline.NotBefore.IsZero() {
		t.Errorf("before any pod is ready it asks for %s", r.WantsDeadline.NotBefore)
	}
	// A round is the timeout of 120 s, and 30 s for an old pod to stop.
	w.pod("a", "own")
	first := w.assess(goal, 100).WantsDeadline.NotBefore
	w.pod("a", "own", starting)
	w.assess(goal, 110)
	w.pod("a", "own")
	if again := w.assess(goal, 120).WantsDeadline.NotBefore; !first.Equal(at(250)) || !again.Equal(first) {
		t.Errorf("it asks for %s, and for %s when the same pod is ready again", first, again)
	}
}

func TestACountIsNotLoweredWhileANewPodIsHopelessBesideAReadyOne(t *testing.T) {
	w := newWorld(3)
	goal := SafeToLower(w.rollout(), 1, judge.DefaultWaitLimits())
	w.replicaSet("own", "new", 3)
	w.pod("a", "own")
	w.pod("b", "own", starting)
	want(t, "beside a starting pod", w.assess(goal, 1), "met")
	w.pod("b", "own", inState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: "invalid reference format"}}))
	if r := w.assess(goal, 2); r.Met || !r.Fatal {
		t.Errorf("beside a hopeless pod: %+v", r)
	}
}

func TestASuccessJustAfterAnOutageNeedsALiveRead(t *testing.T) {
	for _, stale := range []bool{false, true} {
		w := newWorld(1)
		w.replicaSet("new", "new", 1)
		w.pod("a", "new")
		if stale {
			w.OutageEnded = at(0)
		}
		if r := NewTracker(RolledOut(w.rollout(), judge.DefaultWaitLimits()), w.began).Assess(w.Snapshot, at(1)); !r.Met || r.NeedsLiveRead != stale {
			t.Errorf("with a cache that may be stale (%t): %+v", stale, r)
		}
	}
}
