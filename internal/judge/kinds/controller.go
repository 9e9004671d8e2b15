package kinds

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// controller returns the workload of an object that makes its pods itself, and of whose refusals only its events tell.
// roles says what each of its own pods is to it, in a snapshot.
func controller(object metav1.Object, spec Spec, state State, roles func(snapshot.Snapshot) func(*snapshot.Pod) Role) Workload {
	meta, created := snapshot.MetaOf(object), object.GetCreationTimestamp().Time
	state.MinReady = seconds(spec.MinReady)
	state.Refused, state.Refusal = &meta, func(events []judge.Event, _ time.Time) Refusal {
		refused, made, deleted := lastEvent(events, "FailedCreate"), lastEvent(events, "SuccessfulCreate"), lastEvent(events, "SuccessfulDelete")
		// A controller that makes several pods at once may report a success in the same second as a refusal.
		if made.Time.After(refused.Time) {
			return Refusal{}
		}
		return Refusal{Cause: diagnose.ControllerRefusal(refused.Message), Since: diagnose.Latest(created, made.Time, deleted.Time), LastSeen: refused.Time}
	}
	return Workload{Object: &meta, Spec: spec, StateIn: func(objects snapshot.Snapshot) State {
		now, roleOf := state, roles(objects)
		now.RoleOf = func(pod *snapshot.Pod) Role {
			if pod.Owner != meta.UID {
				return NotOwn
			}
			return roleOf(pod)
		}
		return now
	}}
}

func anyPod(*snapshot.Pod) bool { return true }

func hasNotEnded(pod *snapshot.Pod) bool {
	return pod.Object.Status.Phase != corev1.PodSucceeded && pod.Object.Status.Phase != corev1.PodFailed
}

func currentIf(isCurrent bool) Role {
	if isCurrent {
		return Current
	}
	return Older
}

// Batches returns in how many rounds count pods are replaced, if there may be so many more and so many fewer meanwhile.
func Batches(count int32, surge, unavailable *intstr.IntOrString) int {
	more, _ := intstr.GetScaledValueFromIntOrPercent(surge, int(count), true) // One that is not set is 0.
	fewer, _ := intstr.GetScaledValueFromIntOrPercent(unavailable, int(count), false)
	atOnce := max(more+fewer, 1)
	return max((int(count)+atOnce-1)/atOnce, 1)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// lastEvent returns the newest of the events that has this reason, or the zero value.
func lastEvent(events []judge.Event, reason string) judge.Event {
	for _, event := range slices.Backward(events) {
		if event.Reason == reason {
			return event
		}
	}
	return judge.Event{}
}
