package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func pods() Kind {
	return Kind{Name: "Pod", ShortName: "po", Resource: corev1.SchemeGroupVersion.WithResource("pods"), Adapt: func(object runtime.Object) Workload {
		whole := object.(*corev1.Pod)
		pod := snapshot.TrimPod(whole, "")
		snapshot.KeepPorts(&pod.Object.Spec, &whole.Spec)
		return Pod(pod)
	}}
}

// Pod returns one pod as a workload of its own, whoever controls it. One that is terminating is no longer wanted, and has yet to go.
func Pod(pod *snapshot.Pod) Workload {
	spec := Spec{Kind: "Pod", PodLabels: pod.Labels, Pod: &pod.Object.Spec}
	return Workload{Object: pod, Spec: spec, StateIn: func(snapshot.Snapshot) State {
		state := State{Desired: 1, OnPodEnd: Nothing, Ends: ends(&pod.Object.Spec), RoleOf: func(other *snapshot.Pod) Role {
			if other.UID == pod.UID {
				return Current
			}
			return NotOwn
		}}
		if pod.Object.DeletionTimestamp != nil {
			state.Desired, state.Ends, state.Updating, state.WaitsFor = 0, false, true, anyPod
		}
		return state
	}}
}
