package assess

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// upSince is a container that has been running since a second, after so many exits.
func upSince(second int, exits int32) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		status := &pod.Object.Status.ContainerStatuses[0]
		status.State.Running.StartedAt, status.RestartCount = metav1.NewTime(at(second)), exits
		if exits > 0 {
			status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 7, StartedAt: metav1.NewTime(at(1)), FinishedAt: metav1.NewTime(at(second))}
		}
	}
}

// unreadySince is a pod whose readiness probe has failed since a second.
func unreadySince(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		starting(pod)
		pod.Object.Spec.Containers[0].ReadinessProbe = &corev1.Probe{InitialDelaySeconds: 10}
		pod.Object.Status.Conditions[0].Status, pod.Object.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(at(second))
	}
}

func TestThePodOfAPausedDeploymentsEmptiedReplicaSetCountsAtOneLookButNotForAScale(t *testing.T) {
	w := newWorld(2)
	w.deployment.Paused = true
	w.replicaSet("kept", "new", 2)
	w.replicaSet("emptied", "old", 0)
	w.pod("a", "kept")
	w.pod("b", "emptied")
	if r := w.assess(HealthyNow(kinds.Deployment(w.deployment), JobWait{}), 1); r.Health() != Healthy || r.Progress.Ready != 2 {
		t.Errorf("at one look: got %s, with %+v", r.Health(), r.Progress)
	}
	want(t, "a scale", w.assess(ScaledUp(w.rollout(), judge.DefaultWaitLimits()), 1), "waiting")
}

func TestHealthAtOneLook(t *testing.T) {
	type changes = []func(*snapshot.Pod)
	const overuse = "Pod ephemeral local storage usage exceeds the total limit of containers 1Mi."
	for name, tt := range map[string]struct {
		// The Deployment wants two pods, and has one that is well beside these.
		pods, olderPods            []changes
		now, jobBegan, jobDeadline int
		paused                     bool
		want                       string
	}{
		"all ready":                     {pods: []changes{{}}, want: "healthy"},
		"one is missing":                {want: "rolling"},
		"an older one is in service":    {pods: []changes{{}}, olderPods: []changes{{}}, want: "rolling"},
		"an older one is terminating":   {pods: []changes{{}}, olderPods: []changes{{upSince(5, 9), deletedAt(5)}}, now: 6, want: "healthy"},
		"an older one crashes":          {olderPods: []changes{{upSince(5, 9)}}, now: 6, want: "degraded CrashLoop"},
		"up after one exit":             {pods: []changes{{upSince(5, 1)}}, now: 6, want: "healthy"},
		"up after two":                  {pods: []changes{{upSince(5, 2)}}, now: 604, want: "degraded CrashLoop"},
		"up ten minutes after two":      {pods: []changes{{upSince(5, 2)}}, now: 605, want: "healthy"},
		"starting again after one exit": {pods: []changes{{upSince(5, 1), unreadySince(0)}}, now: 6, want: "rolling"},
		"the same, having been ready":   {pods: []changes{{upSince(50, 1), unreadySince(50)}}, now: 51, want: "degraded CrashLoop"},
		"lost its readiness":            {pods: []changes{{upSince(1, 0), unreadySince(9)}}, now: 9, want: "degraded ReadinessFailed"},
		"lost it long after an exit":    {pods: []changes{{upSince(5, 1), unreadySince(90)}}, now: 90, want: "degraded ReadinessFailed"},
		"a crash outranks that":         {pods: []changes{{upSince(1, 0), unreadySince(9)}, {upSince(5, 2)}}, now: 9, want: "degraded CrashLoop"},
		"not ready yet":                 {pods: []changes{{upSince(1, 0), unreadySince(0)}}, now: 129, want: "rolling"},
		"not ready in time":             {pods: []changes{{upSince(1, 0), unreadySince(0)}}, now: 130, want: "degraded ReadinessFailed"},
		"within its job's deadline":     {pods: []changes{{upSince(1, 0), unreadySince(0)}}, now: 500, jobDeadline: 501, want: "rolling"},
		"overdue before its job began":  {pods: []changes{{upSince(1, 0), unreadySince(0)}}, now: 500, jobBegan: 130, jobDeadline: 501, want: "degraded ReadinessFailed"},
		"paused with an older one":      {olderPods: []changes{{}}, paused: true, want: "degraded Misconfigured"},
		"unschedulable, in its grace":   {pods: []changes{{unschedulable}}, now: 59, want: "rolling"},
		"unschedulable for too long":    {pods: []changes{{unschedulable}}, now: 60, jobDeadline: 501, want: "degraded Unschedulable"},
		"room is being made":            {pods: []changes{{unschedulable}}, olderPods: []changes{{deletedAt(500)}}, now: 500, want: "rolling"},
		"one was evicted":               {pods: []changes{{}, {evicted(overuse)}}, now: 60, want: "healthy"},
		"two were evicted":              {pods: []changes{{}, {evicted(overuse)}, {evicted(overuse)}}, now: 60, want: "degraded Evicted"},
		"two were evicted long ago":     {pods: []changes{{}, {evicted(overuse)}, {evicted(overuse)}}, now: 600, want: "healthy"},
	} {
		w := newWorld(2)
		w.deployment.Paused = tt.paused
		w.replicaSet("current", "new", 2)
		if tt.paused {
			w.replicaSet("older", "old", 1)
		} else {
			w.replicaSet("older", "old", 0)
		}
		w.pod("well", "current")
		for n, each := range tt.pods {
			w.pod(string(rune('a'+n)), "current", each...)
		}
		for _, each := range tt.olderPods {
			w.pod("old", "older", each...)
		}
		var deadline time.Time
		if tt.jobDeadline > 0 {
			deadline = at(tt.jobDeadline)
		}
		r := w.assess(HealthyNow(kinds.Deployment(w.deployment), JobWait{at(tt.jobBegan), deadline}), tt.now)
		got := string(r.Health())
		if r.Fatal {
			got += " " + r.Cause.Reason
		}
		if got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}
