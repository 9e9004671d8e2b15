package assess

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// The goals in this file are for one look, under diagnose.OneLookPolicy. Their result is
// Met if all is well, Fatal if there is a problem, and neither while pods are on their way.

// JobWait is the time for which a job is waiting for a Deployment's current pods. The zero value stands for no job.
type JobWait struct{ Began, Deadline time.Time }

// HealthyNow is the goal that a workload has its count of ready and current pods, of which none has a problem.
func HealthyNow(workload kinds.Workload, job JobWait) Goal {
	if pod, ok := workload.(*snapshot.Pod); ok {
		return PodWell(pod.UID, job)
	}
	return Well(workload.Metadata().UID, job)
}

// Well is HealthyNow for a Deployment.
func Well(deployment types.UID, job JobWait) Goal { return well{deployment, job} }

type well struct {
	deployment types.UID
	job        JobWait
}

func (g well) Assess(s *State) Result {
	d := s.Objects.Deployments[g.deployment]
	if d.Replicas == 0 {
		return Result{Met: true}
	}
	// A paused Deployment keeps the pods that it has, whatever their template.
	currentSet, olderSets := replicaSetsOf(s, d, func(rs *snapshot.ReplicaSet) bool { return d.Paused || rs.Template == d.Template })
	group := podGroup{desired: int(d.Replicas), job: g.job}
	for _, pod := range s.Pods {
		if rs, owner := ownerOf(s.Objects, pod.Pod); owner == d.UID {
			group.add(s, pod, d.Paused || rs == currentSet)
		}
	}
	r := group.assess(s)
	if r.Met = r.Met && olderSets == 0; len(group.current) < group.desired {
		explainAtOneLook(&r, s, d, currentSet, group.current)
	}
	return r
}

// PodWell is the goal that one pod has no problem. It is met by a pod that is ready, has completed or is terminating.
func PodWell(pod types.UID, job JobWait) Goal { return podWell{pod, job} }

type podWell struct {
	pod types.UID
	job JobWait
}

func (g podWell) Assess(s *State) Result {
	pod := s.Pods[g.pod]
	if pod.State == diagnose.Terminating {
		return Result{Met: true}
	}
	if pod.Completed && pod.Cause == nil {
		return Result{Met: true, Progress: Progress{Desired: 1}, completed: pod}
	}
	return (&podGroup{desired: 1, job: g.job, current: []*Pod{pod}}).assess(s)
}

// podGroup is the pods of one controller.
type podGroup struct {
	desired int
	job     JobWait
	// current and older are the pods in service, of the present template and of others.
	current, older []*Pod
	// evicted and refused are recent pods that have been replaced: for their use of disk or memory, and because a node would not take them.
	evicted evictions
	refused []*Pod
}

func (g *podGroup) add(s *State, pod *Pod, isCurrent bool) {
	switch {
	case pod.State == diagnose.Terminating:
	case isReplaced(pod):
		if isCurrent && s.Now.Sub(latestOf(pod.Object.CreationTimestamp.Time, readyAt(pod.Object))) < diagnose.RecentFor {
			if g.evicted.count(s, pod); pod.Cause != nil && pod.Cause.Reason == judge.Rejected {
				g.refused = append(g.refused, pod)
			}
		}
	case isCurrent:
		g.current = append(g.current, pod)
	default:
		g.older = append(g.older, pod)
	}
}

func (g *podGroup) assess(s *State) Result {
	r := Result{Progress: Progress{Desired: g.desired}}
	// The order decides among equals. It must be the same on every replica, and seldom change.
	for _, pods := range [][]*Pod{g.current, g.older, g.refused} {
		slices.SortFunc(pods, func(a, b *Pod) int {
			return cmp.Or(a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
		})
	}
	for _, pod := range g.current {
		r.takeIn(s, pod, g.job)
	}
	for _, pod := range g.older {
		r.takeIn(s, pod, JobWait{})
	}
	if len(g.evicted.pods) >= 2 {
		r.keepProblem(diagnose.RepeatedLoss(g.evicted.lastCause, int32(len(g.evicted.pods)), s.Policy), g.evicted.last)
	}
	if len(g.refused) >= 2 && r.Progress.Ready < g.desired {
		r.keepProblem(g.refused[0].Cause, g.refused[0])
	}
	r.Met = !r.Fatal && r.Progress.Ready == g.desired && len(g.current) == g.desired && len(g.older) == 0
	return r
}

// takeIn counts a pod that is in service, and keeps its problem. One with none is given until a deadline to become ready.
func (r *Result) takeIn(s *State, pod *Pod, job JobWait) {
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
	// A job does not make a pod well that was overdue when it began.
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

func (well) judgedBy() rules { return rules{policy: diagnose.OneLookPolicy()} }

func (podWell) judgedBy() rules { return rules{policy: diagnose.OneLookPolicy()} }
