package assess

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// StuckPods says what a goal makes of a pod that has outlived its grace period.
type StuckPods bool

// A stuck pod either fails the goal, or counts as gone.
const (
	FailOnStuck StuckPods = false
	IgnoreStuck StuckPods = true
)

// Deleted lists the objects that a job has deleted. Those made since, even under
// the same names, are not its concern. Its JSON is part of the record format.
type Deleted struct {
	Deployments []types.UID `json:"deployments,omitempty"`
	Pods        []types.UID `json:"pods,omitempty"`
}

// Removed is the goal that the deleted objects are gone, with the ReplicaSets and
// pods that no other Deployment owns.
func Removed(deleted Deleted, stuck StuckPods) Goal {
	g := &removed{deleted.Deployments, sets.New(deleted.Pods...), stuck}
	return removalGoal(g.assess)
}

type removed struct {
	deployments []types.UID
	pods        sets.Set[types.UID]
	stuck       StuckPods
}

func (g *removed) assess(s *State) Result {
	r := awaitingRemoval(s)
	owners, pods := g.countOwners(&r, s), 0
	for _, pod := range s.Pods {
		_, owner := s.Objects.OwnerOf(pod.Pod)
		// Where the snapshot has only pods, it cannot tell whether a pod's owner stays.
		orphaned := s.Objects.ReplicaSets != nil && pod.Replicated && !g.stays(s, owner)
		if (orphaned || g.pods.Has(pod.UID)) && r.countRemaining(s, pod, g.stuck) {
			pods++
		}
	}
	if pods > 0 {
		r.Pending = phrase.Pods(pods) + " left"
	}
	r.Met = owners+pods == 0
	return r
}

// stays reports whether a Deployment is there, and is not one of the deleted.
func (g *removed) stays(s *State, deployment types.UID) bool {
	return s.Objects.Deployments[deployment] != nil && !slices.Contains(g.deployments, deployment)
}

// countOwners counts the Deployments and ReplicaSets that still have to go.
func (g *removed) countOwners(r *Result, s *State) (left int) {
	for _, d := range s.Objects.Deployments {
		if !g.stays(s, d.UID) {
			left, r.Pending = left+1, "Deployment "+d.Name+" still there"
		}
	}
	for _, rs := range s.Objects.ReplicaSets {
		if !g.stays(s, rs.Owner) && (rs.Active() || rs.Owner != "") {
			left, r.Pending = left+1, "ReplicaSet "+rs.Name+" still there"
		}
		if rs.Owner == "" && rs.Active() {
			r.fail(&judge.Failure{
				Reason:  judge.TerminationStuck,
				Message: fmt.Sprintf("ReplicaSet %s belongs to no Deployment, and would replace its pods", rs.Name),
				Hint:    "podsvc removes only Deployments and pods. Delete the ReplicaSet with kubectl.",
			}, nil)
		}
	}
	return left
}

// awaitingRemoval starts the result of a goal that waits for pods to go.
func awaitingRemoval(s *State) Result {
	r := Result{NeedsLiveRead: true, Stage: StageTerminating}
	r.lookAgainAfter(s.Now, s.RecoveringUntil())
	return r
}

// countRemaining takes in a pod that may have to go, and reports whether it still counts as there.
func (r *Result) countRemaining(s *State, pod *Pod, stuck StuckPods) bool {
	if s.isStuck(pod) && stuck == IgnoreStuck {
		r.Notes = append(r.Notes, "counting it as gone: "+pod.Stuck.Message)
		return false
	}
	if s.isStuck(pod) {
		r.fail(pod.Stuck, pod)
	}
	switch {
	case pod.State == diagnose.Terminating:
		r.Progress.Terminating++
	case pod.Ready:
		r.Progress.Ready++
	}
	if r.slowest == nil || pod.Name < r.slowest.Name {
		r.slowest = pod
	}
	return true
}

// isStuck reports whether a pod is overdue. Its kubelet cannot report during an outage, and gets time after one.
func (s *State) isStuck(pod *Pod) bool { return pod.Stuck != nil && !s.Now.Before(s.RecoveringUntil()) }

// FewLeft is the goal that at most desired pods are left, whoever deletes them.
// It fails early only when the stuck pods alone are too many.
func FewLeft(desired int, onStuck StuckPods) Goal {
	return removalGoal(func(s *State) Result {
		r := awaitingRemoval(s)
		var left, stuck int
		for _, pod := range s.Pods {
			if r.countRemaining(s, pod, onStuck) {
				left++
				if s.isStuck(pod) {
					stuck++
				}
			}
		}
		r.Progress.Desired = desired
		r.Met, r.Pending = left <= desired, phrase.Pods(left)+" left"
		r.Fatal = r.Fatal && stuck > desired
		return r
	})
}

// WithinGracePeriods gives a goal that waits for pods to go a deadline that follows
// their grace periods, so that a pod which is deleted late still gets all of its own.
func WithinGracePeriods(goal Goal) Goal {
	return goal.amended(func(s *State, r *Result) {
		if r.Met {
			return
		}
		r.WantsDeadline.AllowanceFor = "the pods' grace period needs that time"
		for _, pod := range s.Pods {
			r.WantsDeadline.Allowance = max(r.WantsDeadline.Allowance, diagnose.GracePeriod(&pod.Object.Spec))
			if pod.State == diagnose.Terminating && !s.isStuck(pod) && diagnose.StuckAt(pod.Object).After(r.WantsDeadline.NotBefore) {
				r.WantsDeadline.NotBefore, r.WantsDeadline.Why = diagnose.StuckAt(pod.Object), "pod "+pod.Name+" has been deleted, and gets its whole grace period"
			}
		}
	})
}
