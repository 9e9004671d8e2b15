package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// labelTemplateGeneration is on a DaemonSet's pods. It counts the changes of the template, as an annotation of the DaemonSet does.
const labelTemplateGeneration = "pod-template-generation"

func daemonSets() Kind {
	return Kind{Name: "DaemonSet", ShortName: "ds", Resource: appsv1.SchemeGroupVersion.WithResource("daemonsets"), Adapt: daemonSet}
}

func daemonSet(object runtime.Object) Workload {
	set := object.(*appsv1.DaemonSet)
	desired, observed := set.Status.DesiredNumberScheduled, set.Status.ObservedGeneration >= set.Generation
	onDelete, allUpdated := set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType, set.Status.UpdatedNumberScheduled >= desired
	spec := specOf("DaemonSet", set, &set.Spec.Template)
	spec.MinReady = set.Spec.MinReadySeconds
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil && !onDelete && set.Generation > 1 {
		// Unlike the other kinds, it rounds a share of unavailable pods up.
		fewer, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, int(desired), true) // One that is not set is 0.
		spec.Batches, spec.StopsFirst = Batches(desired, update.MaxSurge, new(intstr.FromInt(fewer))), true
	}
	state := State{Desired: int(desired), Updating: !observed || !onDelete && !allUpdated, WaitsFor: hasNotEnded}
	if state.Updating || set.Status.CurrentNumberScheduled < desired {
		state.BehindSince = snapshot.WrittenAt(set)
	}

	uid, generation := set.UID, set.Annotations[appsv1.DeprecatedTemplateGeneration]
	if onDelete && observed && !allUpdated {
		state.Strands = func(pod *snapshot.Pod) bool { return pod.Labels[labelTemplateGeneration] != generation }
	}
	return controller(set, spec, state, func(objects snapshot.Snapshot) func(*snapshot.Pod) Role {
		// After a rollback, pods of an earlier generation have the present template too. They share its hash.
		currentHashes := map[string]bool{}
		for _, pod := range objects.Pods {
			if pod.Owner == uid && pod.Labels[labelTemplateGeneration] == generation {
				currentHashes[pod.Labels[appsv1.ControllerRevisionHashLabelKey]] = true
			}
		}
		return func(pod *snapshot.Pod) Role {
			return currentIf(!state.Updating || currentHashes[pod.Labels[appsv1.ControllerRevisionHashLabelKey]])
		}
	})
}
