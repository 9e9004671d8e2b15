package diagnose

import (
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func oddTime(t *rapid.T) metav1.Time {
	return pick(t, "time", stamp(0), metav1.Time{}, metav1.Unix(0, 0), stamp(-100), stamp(5), stamp(500))
}

func oddState(t *rapid.T) corev1.ContainerState {
	return pick(t, "state",
		corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: oddTime(t)}},
		corev1.ContainerState{},
		waits(pick(t, "waiting", "", "ContainerCreating", "ErrImagePull", "ImagePullBackOff", "CrashLoopBackOff", "RunContainerError",
			"CreateContainerError", "CreateContainerConfigError", "PostStartHookError", "Novel"), pick(t, "message", "", `": `)),
		corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: pick[int32](t, "code", 0, 1, 137), StartedAt: oddTime(t), FinishedAt: oddTime(t),
			Reason: pick(t, "reason", "", "OOMKilled", "StartError", "ContainerStatusUnknown"),
		}},
	)
}

// oddPod spoils a healthy pod in a few ways, so that many stay close to success.
func oddPod(t *rapid.T) *corev1.Pod {
	pod := podWith()
	app := pod.Status.ContainerStatuses[0]
	for range rapid.IntRange(0, 6).Draw(t, "oddities") {
		switch rapid.IntRange(0, 11).Draw(t, "oddity") {
		case 0:
			app.State = oddState(t)
		case 1:
			app.LastTerminationState, app.RestartCount = oddState(t), pick[int32](t, "restarts", 0, 1, 5)
		case 2:
			app.Ready = false
		case 3:
			pod.Status.Phase = pick(t, "phase", "", corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown)
		case 4:
			oneOff(pod)
		case 5:
			if len(pod.Spec.Containers) == 1 {
				injected(oddState(t))(pod)
			}
		case 6:
			pick(t, "first", initIs, sidecarIs)(oddState(t))(pod)
		case 7:
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(oddTime(t)), pick(t, "grace", nil, new(int64(0)), new(int64(30)))
		case 8:
			pod.Status.Conditions = pick(t, "conditions", nil, append(pod.Status.Conditions, corev1.PodCondition{
				Type:   pick(t, "condition", corev1.PodScheduled, corev1.DisruptionTarget, corev1.ContainersReady),
				Status: pick(t, "status", corev1.ConditionTrue, corev1.ConditionFalse, ""), Reason: corev1.PodReasonUnschedulable,
			}))
		case 9:
			pod.Spec.NodeName, pod.Labels, pod.CreationTimestamp = "", nil, oddTime(t)
		case 10:
			app.Name = "a status of no container"
		case 11:
			pod.Spec.Containers = nil
		}
	}
	pod.Status.ContainerStatuses[0] = app
	if rapid.IntRange(0, 9).Draw(t, "statuses") == 9 {
		pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses = nil, nil
	}
	return pod
}

func oddEvents(t *rapid.T) []judge.Event {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) judge.Event {
		return judge.EventOf(&corev1.Event{
			LastTimestamp:  oddTime(t),
			InvolvedObject: corev1.ObjectReference{FieldPath: pick(t, "path", "spec.containers{shop-web}", "", "{")},
			Reason:         pick(t, "reason", "Pulling", "Pulled", "Failed", "Killing", "Unhealthy", "FailedMount", "NetworkNotReady", "Nominated", ""),
			Message:        pick(t, "message", "", "Failed to pull image", "failed liveness probe", "Readiness probe failed"),
		})
	}), 0, 4).Draw(t, "events")
}

func TestOddObjectsNeverPanicOrPassForASuccess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := defaults()
		policy.MinReady = pick(t, "min ready", 0, 10*time.Second)
		var memory Memory
		for second := range 30 {
			pod, events, now := oddPod(t), oddEvents(t), at(second*7)
			original := pod.DeepCopy()
			f := Pod(pod, events, now, policy, memory)
			if !reflect.DeepEqual(f, Pod(pod, events, now, policy, memory)) || !reflect.DeepEqual(pod, original) {
				t.Fatalf("judging changed its input: %v", pod)
			}
			if succeeded(f) && !deservesSuccess(pod) {
				t.Fatalf("a false success: %+v for %v", f, pod)
			}
			if f.Fatal && (f.Cause == nil || succeeded(f)) || f.Cause != nil && (f.Cause.Reason == "" || f.Cause.Message == "" || f.Cause.Hint == "") {
				t.Fatalf("an incomplete verdict: %+v for %v", f.Cause, pod)
			}
			if !f.LookAgain.IsZero() && !f.LookAgain.After(now) {
				t.Fatalf("at %v the next look is at %v, so the job would spin: %v", now, f.LookAgain, pod)
			}
			// A job sleeps until LookAgain, so nothing may change before it.
			eve := Earliest(f.LookAgain, now.Add(time.Hour)).Add(-1)
			if g := Pod(pod, events, eve, policy, f.Memory); g.Fatal != f.Fatal || g.Available != f.Available || g.SlowPull != f.SlowPull ||
				(g.Stuck == nil) != (f.Stuck == nil) {
				t.Fatalf("at %v, before the next look, %+v became %+v: %v", eve, f, g, pod)
			}
			memory = f.Memory
		}
	})
}

// deservesSuccess is the least that a success takes, stated without the package's own code.
func deservesSuccess(pod *corev1.Pod) bool {
	every := func(ok func(corev1.ContainerStatus) bool, containers ...corev1.Container) bool {
		return len(containers) > 0 && !slices.ContainsFunc(containers, func(c corev1.Container) bool {
			return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name && ok(s) })
		})
	}
	serving := pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		every(func(s corev1.ContainerStatus) bool { return s.Ready && s.State.Running != nil }, pod.Spec.Containers...)
	finished := pod.Status.Phase == corev1.PodSucceeded ||
		every(func(s corev1.ContainerStatus) bool {
			return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
		}, corev1.Container{Name: appName})
	return serving || finished && pod.Spec.RestartPolicy == corev1.RestartPolicyNever
}
