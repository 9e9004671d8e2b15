package assess

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

type podChanges = []func(*snapshot.Pod)

// endedAt is a Job's pod whose command has ended at a second.
func endedAt(second int, code int32) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		exit := &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.NewTime(at(second))}
		pod.Object.Spec.RestartPolicy = corev1.RestartPolicyNever
		pod.Object.Status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Terminated: exit}}}}
		if code == 0 {
			pod.Object.Status.Phase = corev1.PodSucceeded
		}
	}
}

func createdAt(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) { pod.Object.CreationTimestamp = metav1.NewTime(at(second)) }
}

// withContainerDone is a Job's pod of two containers, of which one has completed.
func withContainerDone(pod *snapshot.Pod) {
	upSince(1, 0)(pod)
	spec, status := &pod.Object.Spec, &pod.Object.Status
	spec.RestartPolicy, spec.Containers = corev1.RestartPolicyNever, append(spec.Containers, corev1.Container{Name: "done"})
	status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: "done", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}})
	status.Conditions[0].Status, status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(at(9))
}

func initializing(pod *snapshot.Pod) {
	pod.Object.Spec.RestartPolicy, pod.Object.Spec.InitContainers = corev1.RestartPolicyNever, []corev1.Container{{Name: "download"}}
	pod.Object.Status = corev1.PodStatus{
		Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}},
		InitContainerStatuses: []corev1.ContainerStatus{{Name: "download", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
	}
}

func healthOf(kind string, object runtime.Object) Goal {
	index := slices.IndexFunc(kinds.All(), func(k kinds.Kind) bool { return k.Name == kind })
	return HealthyNow(kinds.All()[index].Adapt(object), JobWait{})
}

func TestHealthOfOtherControllers(t *testing.T) {
	meta := metav1.ObjectMeta{UID: "owner", CreationTimestamp: metav1.NewTime(at(0))}
	set := func(replicas int32, revision string) Goal {
		return healthOf("StatefulSet", &appsv1.StatefulSet{
			ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas}, Status: appsv1.StatefulSetStatus{UpdateRevision: revision},
		})
	}
	twoContainers := batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}, {Name: "done"}}}}}
	jobWith := func(kind batchv1.JobConditionType, reason string) Goal {
		conditions := []batchv1.JobCondition{{Type: kind, Status: corev1.ConditionTrue, Reason: reason}}
		return healthOf("Job", &batchv1.Job{ObjectMeta: meta, Status: batchv1.JobStatus{Conditions: conditions}})
	}
	job := func(failure string) Goal { return jobWith(batchv1.JobFailed, failure) }
	refused := judge.Event{Reason: "FailedCreate", Time: at(5), Message: `create Pod a in StatefulSet a failed error: pods "a" is forbidden: exceeded quota: q`}
	created := judge.Event{Reason: "SuccessfulCreate", Time: at(9)}

	for name, tt := range map[string]struct {
		goal   Goal
		pods   []podChanges
		events []judge.Event
		now    int
		want   string
	}{
		"scaled to 0":                     {goal: set(0, ""), want: "stopped"},
		"ready":                           {goal: set(1, ""), pods: []podChanges{{}}, want: "healthy"},
		"ready, with pods to replace":     {goal: set(1, "next"), pods: []podChanges{{}}, want: "rolling"},
		"refused, within the grace":       {goal: set(1, ""), events: []judge.Event{refused}, now: 14, want: "rolling"},
		"refused for longer":              {goal: set(2, ""), pods: []podChanges{{}}, events: []judge.Event{refused}, now: 15, want: "degraded QuotaExceeded"},
		"refused, and then let in":        {goal: set(2, ""), pods: []podChanges{{}}, events: []judge.Event{refused, created}, now: 99, want: "rolling"},
		"a Job at work":                   {goal: job(""), pods: []podChanges{{}}, want: "running"},
		"a Job with one container done":   {goal: healthOf("Job", &batchv1.Job{ObjectMeta: meta, Spec: twoContainers}), pods: []podChanges{{withContainerDone}}, now: 999, want: "running"},
		"a Job with an injected sidecar":  {goal: job(""), pods: []podChanges{{withContainerDone}}, now: 999, want: "degraded Misconfigured"},
		"a Job in a long init container":  {goal: job(""), pods: []podChanges{{initializing}}, now: 999, want: "running"},
		"a pod that is stopping":          {goal: set(1, ""), pods: []podChanges{{deletedAt(5)}}, now: 6, want: "rolling"},
		"a pod that never goes":           {goal: set(1, ""), pods: []podChanges{{deletedAt(5)}}, now: 999, want: "down TerminationStuck"},
		"a Job between two tries":         {goal: job(""), pods: []podChanges{{endedAt(5, 1)}}, now: 6, want: "down NonZeroExit"},
		"a Job at its second try":         {goal: job(""), pods: []podChanges{{endedAt(5, 1)}, {}}, now: 20, want: "running"},
		"a Job whose second try has done": {goal: job(""), pods: []podChanges{{endedAt(5, 1)}, {createdAt(15), endedAt(19, 0)}}, now: 20, want: "running"},
		"a Job at its third try":          {goal: job(""), pods: []podChanges{{endedAt(5, 1)}, {endedAt(20, 1)}, {}}, now: 60, want: "degraded NonZeroExit"},
		"a Job long after two failures":   {goal: job(""), pods: []podChanges{{endedAt(5, 1)}, {endedAt(20, 1)}, {}}, now: 620, want: "running"},
		"a Job that gave up long ago":     {goal: job("BackoffLimitExceeded"), pods: []podChanges{{endedAt(5, 1)}}, now: 9999, want: "down NonZeroExit"},
		"a Job that ran out of time":      {goal: job("DeadlineExceeded"), pods: []podChanges{{endedAt(5, 143)}}, now: 6, want: "down TimedOut"},
		"a Job that has completed":        {goal: jobWith(batchv1.JobComplete, ""), pods: []podChanges{{endedAt(5, 1)}}, now: 6, want: "healthy"},
		"a suspended Job":                 {goal: healthOf("Job", &batchv1.Job{Spec: batchv1.JobSpec{Suspend: new(true)}}), want: "stopped"},
	} {
		w := newWorld(0)
		w.tracker = NewTracker(tt.goal, w.began)
		w.tracker.Events["owner"] = LiveEvents{Events: tt.events}
		for n, changes := range tt.pods {
			w.pod(string(rune('a'+n)), "owner", changes...)
		}
		r := w.assess(tt.goal, tt.now)
		got := string(r.Health())
		if r.Fatal {
			got += " " + r.Cause.Reason
		}
		if got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestExitsFromBeforeAWaitCountWhileTheyAreRecent(t *testing.T) {
	for name, tt := range map[string]struct {
		pod        func(*snapshot.Pod)
		now        int
		met, fatal bool
	}{
		"no exit":                               {pod: upSince(1, 0), now: 30, met: true},
		"one exit, after a run not yet matched": {pod: upSince(20, 1), now: 30},
		"one exit, after a run now outlasted":   {pod: upSince(20, 1), now: 51, met: true},
		"one exit, after a long run":            {pod: upSince(5000, 1), now: 5031, met: true},
		"the same, but only just":               {pod: upSince(5000, 1), now: 5010},
		"three exits":                           {pod: upSince(20, 3), now: 619, fatal: true},
		"three exits, long ago":                 {pod: upSince(20, 3), now: 620, met: true},
	} {
		w := newWorld(1)
		w.began = at(tt.now)
		w.replicaSet("current", "new", 1)
		w.pod("a", "current", tt.pod, func(pod *snapshot.Pod) { pod.Object.Status.Conditions[0].LastTransitionTime = metav1.NewTime(at(1)) })
		if r := w.assess(w.foreign().Settled(), tt.now); r.Met != tt.met || r.Fatal != tt.fatal {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestAnyContainerWithNoProbeMakesAPodStayReady(t *testing.T) {
	probed := corev1.Container{ReadinessProbe: &corev1.Probe{}}
	sidecar := corev1.Container{RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
	for _, tt := range []struct {
		pod  corev1.PodSpec
		want int32
	}{
		{corev1.PodSpec{Containers: []corev1.Container{probed}, InitContainers: []corev1.Container{{}}}, 0},
		{corev1.PodSpec{Containers: []corev1.Container{probed, {}}}, 5},
		{corev1.PodSpec{Containers: []corev1.Container{probed}, InitContainers: []corev1.Container{sidecar}}, 5},
	} {
		workload := kinds.Workload{Object: &snapshot.Meta{}, Spec: kinds.Spec{Pod: &tt.pod}}
		if rollout := NewForeign(workload).rollout; rollout.MinReady != tt.want {
			t.Errorf("%+v: got %d", tt.pod, rollout.MinReady)
		}
	}
}
