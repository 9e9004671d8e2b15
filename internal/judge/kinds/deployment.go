package kinds

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func deployments() Kind {
	return Kind{Name: "Deployment", ShortName: "deploy", Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Adapt: deployment, Makes: "ReplicaSet"}
}

func deployment(object runtime.Object) Workload {
	whole := object.(*appsv1.Deployment)
	d, pace := snapshot.TrimDeployment(whole), snapshot.UsualPace(whole)
	w := Deployment(d)
	w.Spec = Spec{
		Kind: "Deployment", Generation: d.Generation, Template: d.Template, Shape: d.Shape, PodLabels: d.Labels, Pod: snapshot.TrimTemplate(&whole.Spec.Template.Spec),
		Replicas: d.Replicas, MinReady: pace.MinReadySeconds, StopsFirst: d.Recreates, Deleting: d.Deleting,
	}
	// The first generation starts all its pods at once.
	if update := pace.Strategy.RollingUpdate; update != nil && d.Generation > 1 {
		w.Batches = Batches(d.Replicas, update.MaxSurge, update.MaxUnavailable)
	}
	return w
}

// Deployment returns a Deployment as a workload. While it is paused or scaled
// to 0 it rolls nothing out, so all its pods are current, whatever their template.
func Deployment(d *snapshot.Deployment) Workload {
	return Workload{Object: d, StateIn: func(objects snapshot.Snapshot) State {
		state := RolloutState(d, objects)
		if d.Paused || d.Replicas == 0 {
			state = deploymentState(d, objects, anyReplicaSet, anyReplicaSet)
		}
		// On hold it has all the pods that it needs to serve, so it is no fault if more are refused.
		if d.OnHold {
			state.Refused = nil
		}
		state.Timeout, state.MinReady, state.BehindSince = seconds(d.ProgressDeadline), seconds(d.MinReady), d.BehindSince
		state.Problem, state.Overdue = pausedInChange(d, objects), givenUp(d, objects)
		return state
	}}
}

// pausedInChange is the problem of a paused Deployment whose pods are not all of its template.
func pausedInChange(d *snapshot.Deployment, objects snapshot.Snapshot) *judge.Failure {
	if !d.Paused || d.PausedByJob || d.Replicas == 0 {
		return nil
	}
	var hasCurrent, hasOlder bool
	for _, rs := range objects.ReplicaSets {
		if rs.Owner == d.UID {
			hasCurrent, hasOlder = hasCurrent || rs.Template == d.Template, hasOlder || rs.Template != d.Template && rs.Active()
		}
	}
	if hasCurrent && !hasOlder {
		return nil
	}
	return &judge.Failure{
		Reason: judge.Misconfigured, Message: "the Deployment is paused, so its latest change is not rolled out",
		Hint: "Resume it with: kubectl rollout resume -n " + d.Namespace + " deployment/" + d.Name,
	}
}

// givenUp says that the rollout of the present template has missed its progress deadline.
// The condition stays until the next rollout makes progress, so it counts only if it does not name an earlier ReplicaSet.
func givenUp(d *snapshot.Deployment, objects snapshot.Snapshot) *judge.Failure {
	if d.GaveUp == "" || d.Paused {
		return nil
	}
	names := func(kind, name string) bool { return strings.HasPrefix(d.GaveUp, kind+` "`+name+`"`) }
	isPresent := names("Deployment", d.Name)
	for _, rs := range objects.ReplicaSets {
		if rs.Owner == d.UID && rs.Template == d.Template {
			isPresent = names("ReplicaSet", rs.Name)
		}
	}
	if !isPresent {
		return nil
	}
	return &judge.Failure{
		Reason: judge.TimedOut, Message: "Kubernetes has given the rollout up: " + d.GaveUp,
		Hint: "Nothing reported a fault. If the pods are only slow, raise progressDeadlineSeconds.",
	}
}

// ScaleState is the state of a Deployment that has to get to its count. A paused one scales
// the pods that it has, whatever their template, but those of an emptied ReplicaSet have yet to go.
func ScaleState(d *snapshot.Deployment, objects snapshot.Snapshot) State {
	if d.Paused {
		return deploymentState(d, objects, anyReplicaSet, (*snapshot.ReplicaSet).Active)
	}
	return RolloutState(d, objects)
}

// RolloutState is the state of a Deployment that has to get to its template, even if it is paused.
func RolloutState(d *snapshot.Deployment, objects snapshot.Snapshot) State {
	return deploymentState(d, objects, func(rs *snapshot.ReplicaSet) bool { return rs.Template == d.Template }, (*snapshot.ReplicaSet).Active)
}

// CanaryState is the state of a Deployment on hold that has to have at least so many new pods, or its count if that is less.
// Its older pods are left out. If someone scales it, Kubernetes may give it more new pods, and they all count.
func CanaryState(d *snapshot.Deployment, objects snapshot.Snapshot, pods int32) State {
	state := onlyCurrent(RolloutState(d, objects), func(*snapshot.Pod) bool { return true })
	pods = min(pods, d.Replicas)
	for _, rs := range objects.ReplicaSets {
		if rs.Owner == d.UID && rs.Template == d.Template {
			pods = max(pods, rs.Replicas)
		}
	}
	state.Desired, state.Updating = int(pods), !d.Observed
	return state
}

// HeldState is the state of a Deployment on hold of which only the new pods count that have found room.
// The others may find none until an old pod stops.
func HeldState(d *snapshot.Deployment, objects snapshot.Snapshot) State {
	state := onlyCurrent(RolloutState(d, objects), func(pod *snapshot.Pod) bool { return pod.Object.Spec.NodeName != "" })
	state.Desired, state.Updating = 0, !d.Observed
	for _, pod := range objects.Pods {
		inService := pod.Object.DeletionTimestamp == nil && pod.Object.Status.Phase != corev1.PodFailed && pod.Object.Status.Phase != corev1.PodSucceeded
		if inService && state.RoleOf(pod) == Current {
			state.Desired++
		}
	}
	return state
}

// onlyCurrent leaves out of a state all pods but the current ones that count.
func onlyCurrent(state State, counts func(*snapshot.Pod) bool) State {
	roleOf := state.RoleOf
	state.RoleOf = func(pod *snapshot.Pod) Role {
		if roleOf(pod) == Current && counts(pod) {
			return Current
		}
		return NotOwn
	}
	return state
}

func anyReplicaSet(*snapshot.ReplicaSet) bool { return true }

// deploymentState goes by the ReplicaSets, since the Deployment's own status lags.
// Where several are current, keepsPods says of which the pods are current too.
func deploymentState(d *snapshot.Deployment, objects snapshot.Snapshot, isCurrent, keepsPods func(*snapshot.ReplicaSet) bool) State {
	state := State{Desired: int(d.Replicas)}
	var current *snapshot.ReplicaSet
	for _, rs := range objects.ReplicaSets {
		switch {
		case rs.Owner != d.UID:
		case isCurrent(rs) && (current == nil || rs.Active()):
			current = rs
		case rs.Active():
			state.Updating = true
		}
	}
	roleOf := func(pod *snapshot.Pod) Role {
		switch rs, owner := objects.OwnerOf(pod); {
		case owner != d.UID:
			return NotOwn
		case rs == current, isCurrent(rs) && keepsPods(rs):
			return Current
		default:
			return Older
		}
	}
	state.RoleOf = roleOf
	if d.Recreates {
		// The controller would go on once the old pods have ended, but only the removal of the last one makes it look.
		hasGoneOn := current != nil && current.Active()
		state.WaitsFor = func(pod *snapshot.Pod) bool { return roleOf(pod) == Older && !hasGoneOn }
	}

	switch {
	case current == nil:
		state.Refused, state.Refusal = &d.Meta, replicaSetRefusal
	case current.Failure != "":
		state.Refused, state.Refusal = &current.Meta, func(events []judge.Event, _ time.Time) Refusal {
			refusal := podRefusal(current, events)
			// In a rollout, each new pod that is ready makes room for the next, once an old one has stopped.
			for _, pod := range objects.Pods {
				if d.HasOlderPods && roleOf(pod) == Current && diagnose.StatusOf(pod.Object).Ready {
					refusal.Since = diagnose.Latest(refusal.Since, diagnose.ReadyChangedAt(pod.Object).Add(diagnose.GracePeriod(&pod.Object.Spec)))
				}
			}
			return refusal
		}
	}
	return state
}

// replicaSetRefusal says why a Deployment cannot make its ReplicaSet, which only its events tell.
func replicaSetRefusal(events []judge.Event, began time.Time) Refusal {
	last := lastEvent(events, "ReplicaSetCreateError")
	refusal := Refusal{Cause: diagnose.ControllerRefusal(last.Message), LastSeen: last.Time}
	if refusal.Cause == nil || last.Time.Before(began.Truncate(time.Second)) {
		return Refusal{}
	}
	refusal.Cause.NoRoom = false // Pods that go make no room for a ReplicaSet.
	if last.Count <= 1 {
		refusal.Since = last.Time // An event that has repeated does not say when it first happened.
	}
	return refusal
}
