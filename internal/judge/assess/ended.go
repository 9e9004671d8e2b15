package assess

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// At one look, the pods that a workload has left behind are the only trace of what keeps going wrong.

// timeBetweenTurns is a little more than the longest pause of a Job whose pod has been refused.
const timeBetweenTurns = 75 * time.Second

// explainReplacements keeps the problem of a workload that has lately replaced two pods, for their own fault or because a node would not take them.
func (r *Result) explainReplacements(s *State, w *workloadPods) {
	var evicted evictions
	var refused []*Pod
	for _, pod := range w.ended {
		if s.Now.Sub(diagnose.Latest(pod.Object.CreationTimestamp.Time, diagnose.ReadyChangedAt(pod.Object))) >= diagnose.RecentFor {
			continue
		}
		evicted.count(s, pod)
		if wasRefusedByNode(pod) {
			refused = append(refused, pod)
		}
	}
	if len(evicted.pods) >= 2 {
		r.keepProblem(evicted.cause(s), evicted.last)
	}
	if len(refused) >= 2 && r.Progress.Ready < w.Desired {
		r.keepProblem(refused[0].Cause, refused[0])
	}
}

// explainRetries keeps the problem of a workload that has lately had more failed tries than it runs pods at once, or has yet to try again.
func (r *Result) explainRetries(s *State, w *workloadPods) {
	failed := w.failedTries(s.Now.Add(-diagnose.RecentFor))
	isLater := func(pod *Pod) bool { return pod.Object.CreationTimestamp.After(finishedAt(failed[0])) }
	if len(failed) > w.Desired || len(failed) > 0 && len(w.current) == 0 && !slices.ContainsFunc(slices.Concat(w.ended, w.terminating), isLater) {
		r.keepProblem(failed[0].Cause, failed[0])
	}
}

// failedTries returns the pods that have failed since a time and since the last success, the latest first.
// They are to a Job what exits are to a container. One that the cluster has taken away is none.
func (w *workloadPods) failedTries(since time.Time) []*Pod {
	since = diagnose.Latest(since, w.lastSuccess())
	return slices.DeleteFunc(w.failed(), func(pod *Pod) bool { return pod.Cause.Lost && pod.Cause.Overuse == "" || finishedAt(pod).Before(since) })
}

// lastSuccess returns when one of the pods last succeeded, or the zero time.
func (w *workloadPods) lastSuccess() (last time.Time) {
	for _, pod := range w.ended {
		if pod.Object.Status.Phase == corev1.PodSucceeded {
			last = diagnose.Latest(last, finishedAt(pod))
		}
	}
	return last
}

// explainGivingUp gives a workload that has given up the cause of its last failed pod, if that is still there and is why.
func (r *Result) explainGivingUp(w *workloadPods) {
	r.Progress.Ready = 0
	if failed := w.failed(); len(failed) > 0 && w.Failure.Reason != judge.TimedOut {
		r.Cause = nil
		r.keepProblem(failed[0].Cause, failed[0])
	}
	r.keepProblem(w.Failure, nil)
	if w.Lost != "" {
		cause := *r.Cause
		cause.Message = w.Lost + " has failed for good: " + cause.Message
		r.Cause = &cause
	}
}

// explainStuckPod keeps the problem of a pod that does not go, if the workload waits for that.
func (r *Result) explainStuckPod(s *State, w *workloadPods) {
	awaited := w.awaited()
	slices.SortFunc(awaited, func(a, b *Pod) int { return cmp.Compare(a.Name, b.Name) })
	for _, pod := range awaited {
		if s.isStuck(pod) {
			r.keepProblem(pod.Stuck, pod)
		}
	}
}

// explainOpenPod keeps the problem of a pod that only a sidecar keeps from completing, and warns of one that may be so.
func (r *Result) explainOpenPod(s *State, w *workloadPods, pod *Pod) {
	switch open := diagnose.KeptOpen(pod.Object, w.Injected); {
	case open.Cause == nil:
	case open.FailsAt.IsZero():
		r.Warnings = append(r.Warnings, judge.Warning{Reason: judge.ContainerLeft, Message: "in pod " + pod.Name + ", " + open.Cause.Message})
		r.onTimeout, r.slowest = open.Cause, pod
	case s.Now.Before(open.FailsAt):
		r.onTimeout, r.slowest = open.Cause, pod
		r.lookAgainAt(open.FailsAt)
	default:
		r.keepProblem(open.Cause, pod)
	}
}

// takesTurns reports whether the workload's pods may wait for room, since they run to completion and one of them has some, or has just given some back.
func (r *Result) takesTurns(s *State, w *workloadPods) bool {
	if w.OnPodEnd != kinds.Retry {
		return false
	}
	nextTurnBy := w.lastSuccess().Add(timeBetweenTurns)
	r.lookAgainAfter(s.Now, nextTurnBy)
	return s.Now.Before(nextTurnBy) || slices.ContainsFunc(w.current, func(pod *Pod) bool { return pod.Object.Spec.NodeName != "" })
}

// failed returns the pods that have failed, the latest first.
func (w *workloadPods) failed() []*Pod {
	failed := slices.DeleteFunc(slices.Concat(w.ended, w.terminating), func(pod *Pod) bool {
		return pod.Object.Status.Phase != corev1.PodFailed || pod.Cause == nil
	})
	slices.SortFunc(failed, func(a, b *Pod) int { return cmp.Or(finishedAt(b).Compare(finishedAt(a)), cmp.Compare(a.Name, b.Name)) })
	return failed
}

func finishedAt(pod *Pod) time.Time {
	if exit := diagnose.LastExit(pod.Object); exit != nil {
		return diagnose.Latest(exit.FinishedAt.Time, pod.Object.CreationTimestamp.Time)
	}
	return pod.Object.CreationTimestamp.Time
}
