package kinds

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func statefulSets() Kind {
	return Kind{Name: "StatefulSet", ShortName: "sts", Resource: appsv1.SchemeGroupVersion.WithResource("statefulsets"), Adapt: statefulSet}
}

func statefulSet(object runtime.Object) Workload {
	set := object.(*appsv1.StatefulSet)
	desired, observed := ptr.Deref(set.Spec.Replicas, 1), set.Status.ObservedGeneration >= set.Generation
	onDelete, inOrder := set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType, set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	update := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	partition := ptr.Deref(update.Partition, 0)

	spec := specOf("StatefulSet", set, &set.Spec.Template)
	spec.Replicas, spec.MinReady, spec.StopsFirst = desired, set.Spec.MinReadySeconds, set.Generation > 1
	if inOrder {
		spec.Batches = int(desired)
	} else if set.Generation > 1 && !onDelete {
		spec.Batches = Batches(desired-partition, nil, update.MaxUnavailable)
	}

	// A pod below the partition keeps its template, even if it is deleted.
	firstToUpdate, revision := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start+partition), set.Status.UpdateRevision
	isOutdated := func(pod *snapshot.Pod) bool {
		ordinal, _ := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
		return pod.Labels[appsv1.ControllerRevisionHashLabelKey] != revision && ordinal >= firstToUpdate
	}
	state := State{Desired: int(desired), Updating: !observed, WaitsFor: anyPod}
	// In order, the controller does nothing while one of its pods is not ready, so it does not replace that pod either.
	if observed && (inOrder || onDelete) {
		state.Strands = isOutdated
	}
	if !observed || set.Status.Replicas != desired || !onDelete && set.Status.UpdatedReplicas < desired-partition {
		state.BehindSince = snapshot.WrittenAt(set)
	}
	// Until the controller has seen this generation, its status does not name the revision.
	roleOf := func(pod *snapshot.Pod) Role { return currentIf(observed && (onDelete || !isOutdated(pod))) }
	return controller(set, spec, state, func(snapshot.Snapshot) func(*snapshot.Pod) Role { return roleOf })
}
