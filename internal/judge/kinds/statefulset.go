package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

func statefulSets() Kind {
	return Kind{"StatefulSet", "sts", appsv1.SchemeGroupVersion.WithResource("statefulsets"), statefulSet}
}

func statefulSet(object runtime.Object) Workload {
	set := object.(*appsv1.StatefulSet)
	desired := ptr.Deref(set.Spec.Replicas, 1)
	toUpdate := desired
	if update := set.Spec.UpdateStrategy; update.Type == appsv1.OnDeleteStatefulSetStrategyType {
		toUpdate = 0
	} else if update.RollingUpdate != nil {
		toUpdate -= ptr.Deref(update.RollingUpdate.Partition, 0)
	}
	updating := set.Status.ObservedGeneration < set.Generation || set.Status.UpdatedReplicas < toUpdate
	return controller(set, State{Desired: int(desired), Updating: updating, WaitsForOldPod: true})
}
