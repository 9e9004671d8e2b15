package assess

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// ControllerWell is Well for a StatefulSet or a DaemonSet.
func ControllerWell(controller snapshot.Controller) Goal { return controllerWell{controller} }

type controllerWell struct{ snapshot.Controller }

func (g controllerWell) Assess(s *State) Result {
	if g.Desired == 0 {
		return Result{Met: !g.Updating}
	}
	group := podGroup{desired: int(g.Desired)}
	for _, pod := range s.Pods {
		if pod.Owner == g.UID {
			group.add(s, pod, true)
		}
	}
	r := group.assess(s)
	if r.Met = r.Met && !g.Updating; len(group.current) < group.desired {
		// Unlike a ReplicaSet, such a controller makes no new pod until the old one is gone.
		if stuck := firstStuck(s, g.UID); stuck != nil {
			r.keepProblem(stuck.Stuck, stuck)
		}
		explainFromEvents(&r, s, &g.Controller)
	}
	return r
}

func firstStuck(s *State, owner types.UID) (first *Pod) {
	for _, pod := range s.Pods {
		if pod.Owner == owner && pod.Stuck != nil && (first == nil || pod.Name < first.Name) {
			first = pod
		}
	}
	return first
}

// JobWell is the goal, for one look, that a Kubernetes Job has completed, or is running with no problem.
func JobWell(job snapshot.Job) Goal { return jobWell{job} }

type jobWell struct{ snapshot.Job }

func (g jobWell) Assess(s *State) Result {
	if g.Complete {
		return Result{Met: true, Progress: Progress{Desired: 1}}
	}
	if g.Desired == 0 && g.FailureReason == "" {
		return Result{Met: true}
	}
	group := podGroup{desired: int(g.Desired)}
	var failed []*Pod
	for _, pod := range s.Pods {
		switch {
		case pod.Owner != g.UID:
		case pod.Object.Status.Phase == corev1.PodFailed && pod.Cause != nil:
			failed = append(failed, pod)
		case !pod.Ended && pod.State != diagnose.Terminating:
			group.current = append(group.current, pod)
		}
	}
	slices.SortFunc(failed, func(a, b *Pod) int { return cmp.Or(failedAt(b).Compare(failedAt(a)), cmp.Compare(a.Name, b.Name)) })

	r := group.assess(s)
	if g.FailureReason != "" {
		g.explainFailure(&r, failed)
		return r
	}
	// A Job's failed pods are what exits are to a container. One that the cluster has taken away is none.
	failed = slices.DeleteFunc(failed, func(pod *Pod) bool {
		return pod.Cause.Lost && pod.Cause.Overuse == "" || s.Now.Sub(failedAt(pod)) >= diagnose.RecentFor
	})
	if len(failed) >= 2 || len(failed) == 1 && len(group.current) == 0 && !g.hasPodAfter(s, failed[0]) {
		r.Met = false
		r.keepProblem(failed[0].Cause, failed[0])
	}
	if len(group.current) < group.desired {
		explainFromEvents(&r, s, &g.Controller)
	}
	return r
}

func (g jobWell) hasPodAfter(s *State, failed *Pod) bool {
	for _, pod := range s.Pods {
		if pod.Owner == g.UID && pod.Object.CreationTimestamp.After(failedAt(failed)) {
			return true
		}
	}
	return false
}

// explainFailure gives a Job that has given up the cause of its last failed pod, if that is still there and is why.
func (g jobWell) explainFailure(r *Result, failed []*Pod) {
	r.Met, r.Progress.Ready = false, 0
	cause := diagnose.JobFailure(g.FailureReason, g.FailureMessage)
	if len(failed) > 0 && cause.Reason != judge.TimedOut {
		r.Cause = nil
		r.keepProblem(failed[0].Cause, failed[0])
	}
	r.keepProblem(cause, nil)
}

func failedAt(pod *Pod) time.Time {
	if exit := diagnose.LastExit(pod.Object); exit != nil {
		return latestOf(exit.FinishedAt.Time, pod.Object.CreationTimestamp.Time)
	}
	return pod.Object.CreationTimestamp.Time
}

// explainFromEvents is explainAtOneLook for a controller whose status says nothing of refusals.
func explainFromEvents(r *Result, s *State, c *snapshot.Controller) {
	read, known := s.Events[c.UID]
	if r.Fatal || !known {
		r.WantsEventsOf = &c.Meta
		return
	}
	var refusal string
	since := c.Created
	for _, event := range read.Events {
		switch event.Reason {
		case "FailedCreate":
			refusal = event.Message
		case "SuccessfulCreate":
			// A controller that makes several pods at once may report a success just after a refusal.
			since = event.Time
			if !slices.ContainsFunc(read.Events, func(e judge.Event) bool { return e.Reason == "FailedCreate" && !e.Time.Before(event.Time) }) {
				refusal = ""
			}
		case "SuccessfulDelete":
			since = event.Time
		}
	}
	cause, policy := refusalOf(refusal), s.Policy
	policy.MakingRoom = cause != nil && cause.NoRoom && s.makingRoom()
	if diagnose.WeighSince(cause, since, s.Now, policy).Fatal {
		cause.Events = read.Events
		r.keepProblem(cause, nil)
	}
}

func (controllerWell) judgedBy() rules { return rules{policy: diagnose.OneLookPolicy()} }

func (jobWell) judgedBy() rules { return rules{policy: diagnose.OneLookPolicy()} }
