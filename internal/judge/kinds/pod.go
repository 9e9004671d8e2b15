package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func pods() Kind {
	return Kind{"Pod", "po", corev1.SchemeGroupVersion.WithResource("pods"), func(object runtime.Object) Workload {
		return Pod(snapshot.TrimPod(object.(*corev1.Pod), ""))
	}}
}

// Pod returns one pod as a workload of its own, whoever controls it. One that is terminating is no longer wanted.
func Pod(pod *snapshot.Pod) Workload {
	state := State{OnPodEnd: Nothing, RoleOf: func(other *snapshot.Pod) Role {
		if other.UID == pod.UID {
			return Current
		}
		return NotOwn
	}}
	if pod.Object.DeletionTimestamp == nil {
		state.Desired = 1
	}
	return Workload{Object: pod, StateIn: func(snapshot.Snapshot) State { return state }}
}
