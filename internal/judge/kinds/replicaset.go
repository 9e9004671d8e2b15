package kinds

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func replicaSets() Kind {
	return Kind{Name: "ReplicaSet", ShortName: "rs", Resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), Adapt: replicaSet}
}

// replicaSet replaces no pod when its template changes, so all its pods are current.
func replicaSet(object runtime.Object) Workload {
	set := object.(*appsv1.ReplicaSet)
	rs := snapshot.TrimReplicaSet(set)
	spec := Spec{
		Kind: "ReplicaSet", PodLabels: rs.Labels, Pod: snapshot.TrimTemplate(&set.Spec.Template.Spec),
		Replicas: rs.Replicas, MinReady: set.Spec.MinReadySeconds, Deleting: set.DeletionTimestamp != nil,
	}
	state := State{Desired: int(rs.Replicas), RoleOf: func(pod *snapshot.Pod) Role {
		if pod.Owner == rs.UID {
			return Current
		}
		return NotOwn
	}}
	if set.Status.Replicas != rs.Replicas {
		state.BehindSince = snapshot.WrittenAt(set)
	}
	if rs.Failure != "" {
		state.Refused, state.Refusal = &rs.Meta, func(events []judge.Event, _ time.Time) Refusal { return podRefusal(rs, events) }
	}
	return Workload{Object: rs, Spec: spec, StateIn: func(snapshot.Snapshot) State { return state }}
}

// podRefusal says why a ReplicaSet cannot make its pods. Its condition keeps the first message for as long as it fails, so an event may know better.
func podRefusal(rs *snapshot.ReplicaSet, events []judge.Event) Refusal {
	last, said := lastEvent(events, "FailedCreate"), rs.Failure
	if !last.Time.Before(rs.FailingSince.Truncate(time.Second)) {
		said = cmp.Or(last.Message, said)
	}
	return Refusal{Cause: diagnose.ControllerRefusal(said), Since: rs.FailingSince, LastSeen: last.Time}
}
