package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func daemonSets() Kind {
	return Kind{"DaemonSet", "ds", appsv1.SchemeGroupVersion.WithResource("daemonsets"), daemonSet}
}

func daemonSet(object runtime.Object) Workload {
	set := object.(*appsv1.DaemonSet)
	desired := set.Status.DesiredNumberScheduled
	updating := set.Status.ObservedGeneration < set.Generation ||
		set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && set.Status.UpdatedNumberScheduled < desired
	return controller(set, State{Desired: int(desired), Updating: updating, WaitsForOldPod: true})
}
