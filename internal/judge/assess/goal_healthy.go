package assess

import (
	"cmp"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// JobWait is the time for which a job is waiting for a Deployment's current pods. The zero value stands for no job.
type JobWait struct{ Began, Deadline time.Time }

// HealthyNow is the goal, for one look, that a workload has its count of ready and current pods or has completed, and
// that none of them has a problem. It is Met if all is well, Fatal if there is a problem, and neither while pods are on their way.
func HealthyNow(workload kinds.Workload, job JobWait) Goal {
	return Goal{policy: new(diagnose.OneLookPolicy()), assess: func(s *State) Result { return assessHealth(s, workload.StateIn(s.Objects), job) }}
}

func assessHealth(s *State, state kinds.State, job JobWait) Result {
	if state.Completed {
		return Result{Met: true, Progress: Progress{Desired: 1}}
	}
	if state.Desired == 0 && state.Failure == nil {
		return Result{Met: !state.Updating}
	}
	pods, r := podsOf(s, state), Result{Progress: Progress{Desired: state.Desired}}
	// The order decides among equals. It must be the same on every replica, and seldom change.
	for _, group := range [][]*Pod{pods.current, pods.older, pods.ended} {
		slices.SortFunc(group, func(a, b *Pod) int { return oldestFirst(a.Pod, b.Pod) })
	}
	for _, pod := range pods.current {
		if state.OnPodEnd == kinds.Nothing && pod.Completed && pod.Cause == nil {
			return Result{Met: true, Progress: r.Progress, completed: pod}
		}
		r.countInService(s, pod, job)
	}
	for _, pod := range pods.older {
		r.countInService(s, pod, JobWait{})
	}

	switch {
	case state.Failure != nil:
		r.explainGivingUp(pods)
	case state.OnPodEnd == kinds.Retry:
		r.explainRetries(s, pods)
	default:
		r.explainReplacements(s, pods)
	}
	if pods.lacksPods() {
		r.explainStuckPod(pods)
		explainRefusal(&r, s, state)
	}
	r.Met = !r.Fatal && pods.isComplete(r.Progress.Ready)
	return r
}

// countInService counts a pod that is in service, and keeps its problem. One with none is given until a deadline to become ready.
func (r *Result) countInService(s *State, pod *Pod, job JobWait) {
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
	// A job does not make a pod healthy that was overdue when it began.
	deadline := defaultDeadline(s, pod)
	if !job.Deadline.IsZero() && job.Began.Before(deadline) {
		deadline = job.Deadline
	}
	if !s.Now.Before(deadline) {
		r.keepProblem(cmp.Or(pod.Cause, diagnose.WaitingFor(pod.Object, pod.Events)), pod)
	}
}

// keepProblem keeps the first problem, unless that is only a failing readiness probe, which every other fault brings too.
func (r *Result) keepProblem(cause *judge.Failure, pod *Pod) {
	if cause != nil && (r.Cause == nil || r.Cause.Reason == judge.ReadinessFailed && cause.Reason != judge.ReadinessFailed) {
		r.Cause, r.Fatal, r.blamed = cause, true, pod
	}
}

// defaultDeadline returns when a deploy with the default timeout would have given up on a pod.
func defaultDeadline(s *State, pod *Pod) time.Time {
	budget := budgetOfAllContainers(&pod.Object.Spec)
	budget.Timeout = seconds(s.Policy.Timeout)
	if pod.SlowPull {
		budget.Timeout += diagnose.SlowPullExtension
	}
	return pod.Object.CreationTimestamp.Add(budget.Total())
}

// Health is how a set of pods stands.
type Health string

// The kinds of health.
const (
	// Stopped means that no pod is wanted.
	Stopped Health = "stopped"
	// Healthy means that all wanted pods are ready and current, and that none has a problem.
	Healthy Health = "healthy"
	// Rolling means that pods are being started or replaced, and that none has a problem.
	Rolling Health = "rolling"
	// Degraded means that there is a problem, and that some pod is ready.
	Degraded Health = "degraded"
	// Down means that there is a problem, and that no pod is ready.
	Down Health = "down"
)

// Healths returns every kind of health, the worst last.
func Healths() []Health { return []Health{Stopped, Healthy, Rolling, Degraded, Down} }

// Worse returns the worse of two.
func (h Health) Worse(other Health) Health {
	if slices.Index(Healths(), other) > slices.Index(Healths(), h) {
		return other
	}
	return h
}

// Health sums up the result of HealthyNow.
func (r *Result) Health() Health {
	switch {
	case r.Fatal && r.Progress.Ready > 0:
		return Degraded
	case r.Fatal:
		return Down
	case !r.Met:
		return Rolling
	case r.Progress.Desired == 0:
		return Stopped
	default:
		return Healthy
	}
}
