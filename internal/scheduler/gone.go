package scheduler

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// doomed is what a job has deleted. Objects made since, even under the same
// names, are not its concern.
type doomed struct {
	Deployments []types.UID `json:"deployments,omitempty"`
	Pods        []types.UID `json:"pods,omitempty"`
}

// deletionOf deletes in the background. In the foreground, one stuck pod would
// leave a dying Deployment in the way of the next deploy.
func deletionOf(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
}

// gone is the goal that the doomed objects are gone, with the ReplicaSets and
// pods that no other Deployment claims.
func (m *monitor) gone(what *doomed, ignoreStuck bool) goal {
	pods := sets.New(what.Pods...)
	return func(now time.Time) outlook {
		o := outlook{byAbsence: true, stage: stageTerminating}
		survives := func(deployment types.UID) bool {
			return m.view.Deployments[deployment] != nil && !slices.Contains(what.Deployments, deployment)
		}
		owners := 0
		for _, d := range m.view.Deployments {
			if !survives(d.UID) {
				owners, o.pending = owners+1, "Deployment "+d.Name+" is still there"
			}
		}
		for _, rs := range m.view.ReplicaSets {
			if !survives(rs.Owner) && (rs.Active() || rs.Owner != "") {
				owners, o.pending = owners+1, "ReplicaSet "+rs.Name+" is still there"
			}
			if rs.Owner == "" && rs.Active() {
				o.fail(&diagnose.Cause{
					Reason:  diagnose.TerminationStuck,
					Message: fmt.Sprintf("ReplicaSet %s belongs to no Deployment, and would replace its pods", rs.Name),
					Hint:    "podsvc removes only Deployments and pods. Delete the ReplicaSet with kubectl.",
				}, nil)
			}
		}
		left := 0
		for _, each := range m.members {
			rs := m.view.ReplicaSets[each.Owner]
			orphaned := m.view.ReplicaSets != nil && each.Replicated && (rs == nil || !survives(rs.Owner))
			if (orphaned || pods.Has(each.UID)) && m.leaving(&o, each, now, ignoreStuck) {
				left++
			}
		}
		if left > 0 {
			o.pending = podCount(left) + " left"
		}
		o.met = owners+left == 0
		return o
	}
}

// leaving takes in a pod that may have to go, and reports whether it still counts as there.
func (m *monitor) leaving(o *outlook, each *member, now time.Time, ignoreStuck bool) bool {
	stuck := m.stuck(each, now)
	if stuck != nil && ignoreStuck {
		m.narrator.news = append(m.narrator.news, fmt.Sprintf("counting it as gone: %s", stuck.Message))
		return false
	}
	if stuck != nil {
		o.fail(stuck, each)
	}
	switch {
	case each.State == diagnose.Terminating:
		o.progress.Terminating++
	case each.Ready:
		o.progress.Ready++
	}
	if o.slowest == nil || each.Name < o.slowest.Name {
		o.slowest = each
	}
	return true
}
