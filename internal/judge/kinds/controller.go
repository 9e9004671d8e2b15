package kinds

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// controller returns the workload of an object that makes its pods itself, with no ReplicaSet.
// It adds to state that all those pods are current, and that only the object's events tell of refusals.
func controller(object metav1.Object, state State) Workload {
	meta, created := snapshot.MetaOf(object), object.GetCreationTimestamp().Time
	state.RoleOf = func(pod *snapshot.Pod) Role {
		if pod.Owner == meta.UID {
			return Current
		}
		return NotOwn
	}
	state.Refused, state.Refusal = &meta, func(events []judge.Event, _ time.Time) Refusal {
		refused, made, deleted := lastEvent(events, "FailedCreate"), lastEvent(events, "SuccessfulCreate"), lastEvent(events, "SuccessfulDelete")
		// A controller that makes several pods at once may report a success in the same second as a refusal.
		if made.Time.After(refused.Time) {
			return Refusal{}
		}
		return Refusal{Cause: diagnose.ControllerRefusal(refused.Message), Since: diagnose.Latest(created, made.Time, deleted.Time), LastSeen: refused.Time}
	}
	return Workload{Object: &meta, StateIn: func(snapshot.Snapshot) State { return state }}
}
