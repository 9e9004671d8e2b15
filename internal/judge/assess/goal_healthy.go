package assess

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/phrase"
)

// JobWait is the time for which a job is waiting for a Deployment's current pods. The zero value stands for no job.
type JobWait struct{ Began, Deadline time.Time }

// HealthyNow is the goal, for one look, that a workload has its count of ready and current pods or has completed, and
// that none of them has a problem. It is Met if all is well, Fatal if there is a problem, and neither while pods are on their way.
func HealthyNow(workload kinds.Workload, job JobWait) Goal {
	return Goal{policy: new(diagnose.OneLookPolicy()), assess: func(s *State) Result { return assessHealth(s, workload.StateIn(s.Objects), job) }}
}

func assessHealth(s *State, state kinds.State, job JobWait) Result {
	switch {
	case state.Schedule != nil:
		return assessSchedule(s, state, time.Time{})
	case state.Completed:
		return Result{Met: true, Progress: Progress{Desired: 1}}
	}
	pods, r := podsOf(s, state), Result{Progress: Progress{Desired: state.Desired}, ends: state.Ends}
	if state.Desired == 0 && state.Failure == nil {
		if r.Met = !state.Updating; !r.Met {
			r.explainStuckPod(s, pods)
			r.explainStandstill(s, pods, job)
		}
		return r
	}
	// The order decides among equals. It must be the same on every replica, and seldom change.
	for _, group := range [][]*Pod{pods.current, pods.older, pods.ended} {
		slices.SortFunc(group, func(a, b *Pod) int { return oldestFirst(a.Pod, b.Pod) })
	}
	takesTurns := r.takesTurns(s, pods)
	for _, pod := range pods.current {
		if state.OnPodEnd == kinds.Nothing && pod.Completed && pod.Cause == nil {
			return Result{Met: true, Progress: r.Progress, completed: pod}
		}
		if !takesTurns || pod.Cause == nil || !pod.Cause.NoRoom {
			r.countInService(s, pods, pod, job)
		}
		r.explainOpenPod(s, pods, pod)
	}
	for _, pod := range pods.older {
		r.countInService(s, pods, pod, JobWait{})
	}

	switch {
	case state.Failure != nil:
		r.explainGivingUp(pods)
	case state.OnPodEnd == kinds.Retry:
		r.explainRetries(s, pods)
	default:
		r.explainReplacements(s, pods)
	}
	r.explainStuckPod(s, pods)
	if pods.lacksPods() && !takesTurns {
		explainRefusal(&r, s, state)
	}
	r.keepProblem(state.Problem, nil)
	r.overdue = state.Overdue
	r.Met, r.stranded = !r.Fatal && !state.Ends && pods.isComplete(r.Progress.Ready), pods.isStranded(r.blamed)
	if !r.Met && !r.Fatal {
		r.explainStandstill(s, pods, job)
	}
	return r
}

// countInService counts a pod that is in service, and keeps its problem. One with none is given until a deadline to become ready.
func (r *Result) countInService(s *State, w *workloadPods, pod *Pod, job JobWait) {
	ready := pod.Ready || !pod.Fatal && diagnose.PartlyDone(pod.Object)
	if ready {
		r.Progress.Ready++
	} else if r.slowest == nil {
		r.slowest = pod
	}
	if pod.Fatal {
		r.keepProblem(pod.Cause, pod)
		return
	}
	if ready || pod.WaitsForRoom || !pod.PhaseBy.IsZero() || diagnose.Preparing(pod.Object) {
		return
	}
	if w.Overdue != nil || !s.Now.Before(job.extend(w.deadlineOf(s, pod))) {
		r.keepProblem(cmp.Or(pod.Cause, diagnose.WaitingFor(pod.Object, pod.Events)), pod)
	}
}

// extend returns the job's deadline in place of another. A job does not make healthy what was overdue when it began.
func (job JobWait) extend(deadline time.Time) time.Time {
	if !job.Deadline.IsZero() && job.Began.Before(deadline) {
		return job.Deadline
	}
	return deadline
}

// explainStandstill keeps the problem of a workload that is not complete though no pod is at fault: its
// controller has given up, or has done nothing for as long as a pod gets to start.
func (r *Result) explainStandstill(s *State, w *workloadPods, job JobWait) {
	r.keepProblem(w.Overdue, nil)
	if w.BehindSince.IsZero() || r.slowest != nil || len(w.terminating) > 0 {
		return
	}
	since := w.BehindSince
	for _, pod := range s.Pods {
		switch role := w.RoleOf(pod.Pod); {
		case role != kinds.NotOwn && w.Ends:
			return // It has begun, and may pause for minutes before it tries again.
		case role != kinds.NotOwn:
			since = diagnose.Latest(since, pod.Object.CreationTimestamp.Time, diagnose.ReadyChangedAt(pod.Object))
		}
	}
	if !s.Now.Before(job.extend(since.Add(w.MinReady + max(w.Timeout, seconds(s.Policy.Timeout))))) {
		refusal, _ := s.refusalOf(w.State)
		r.keepProblem(cmp.Or(refusal.Cause, w.standstill()), nil)
	}
}

// standstill is the cause for a controller that neither does its work nor says why.
func (w *workloadPods) standstill() *judge.Failure {
	cause := &judge.Failure{
		Reason:  judge.TimedOut,
		Message: fmt.Sprintf("its controller has made %d of %s of the present template, and has not said why it does not go on", len(w.current), phrase.Pods(w.Desired)),
		Hint:    "Check that Kubernetes' controller manager is running. Its log may have a refusal whose event has expired.",
	}
	if w.Desired == 0 {
		cause.Message = "its controller has not acted on its latest change, and has not said why"
	}
	return cause
}

// keepProblem keeps the first problem, unless that is only a failing readiness probe, which every other fault brings too.
func (r *Result) keepProblem(cause *judge.Failure, pod *Pod) {
	if cause != nil && (r.Cause == nil || r.Cause.Reason == judge.ReadinessFailed && cause.Reason != judge.ReadinessFailed) {
		r.Cause, r.Fatal, r.blamed = cause, true, pod
	}
}

// deadlineOf returns when a deploy with the default timeout would have given up on a pod, unless the workload allows it longer.
func (w *workloadPods) deadlineOf(s *State, pod *Pod) time.Time {
	budget := budgetOfAllContainers(&pod.Object.Spec)
	budget.Timeout = seconds(s.Policy.Timeout)
	if pod.SlowPull {
		budget.Timeout += diagnose.SlowPullExtension
	}
	return pod.Object.CreationTimestamp.Add(max(budget.Total(), w.Timeout))
}
