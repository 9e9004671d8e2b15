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

const (
	// longestSuspicion is the most that a wait stays to see whether a restarted container outlasts its last run.
	longestSuspicion = 90 * time.Second
	// timeToComplete is what a piece of work gets.
	timeToComplete = 20 * time.Minute
)

// Foreign is a workload of any kind that someone else has written. Every container counts, and its pods may have been
// running, and failing, before the wait began. Its goals go on from each other, and read it from the snapshot's Workloads.
type Foreign struct {
	spec    kinds.Spec
	rollout Rollout
	limits  judge.WaitLimits
}

// NewForeign begins to follow a workload's present template.
func NewForeign(w kinds.Workload) *Foreign {
	meta := w.Metadata()
	f := &Foreign{spec: w.Spec, limits: judge.DefaultWaitLimits(), rollout: Rollout{
		Name: meta.Name, UID: meta.UID, Generation: w.Generation, Template: w.Template, Shape: w.Shape, MinReady: w.MinReady, Replicas: w.Replicas,
	}}
	if slices.ContainsFunc(f.containers(), func(c corev1.Container) bool { return c.ReadinessProbe == nil }) {
		f.rollout.MinReady = max(f.rollout.MinReady, judge.DefaultMinReady)
	}
	return f
}

// containers returns those that keep running.
func (f *Foreign) containers() []corev1.Container {
	return slices.Concat(f.spec.Pod.Containers, sidecarsOf(f.spec.Pod))
}

// Budget returns the time that the workload gets, in a state, to meet Settled.
func (f *Foreign) Budget(state kinds.State) TimeBudget {
	if f.spec.Ends() {
		return TimeBudget{Timeout: timeToComplete}
	}
	budget := budgetOfAllContainers(f.spec.Pod)
	budget.Timeout = seconds(f.limits.Timeout)
	if f.spec.StopsFirst {
		budget.OldPodsStop = diagnose.GracePeriod(f.spec.Pod)
	}
	if state.Timeout > budget.Total() {
		budget = TimeBudget{Timeout: state.Timeout}
	}
	budget.MinReady, budget.Batches = f.rollout.minReady(), f.spec.Batches
	return budget
}

// Settled is the goal that the workload has completed, or else RolledOut. A pod that is ready between two exits does not count.
func (f *Foreign) Settled() Goal {
	if f.spec.Ends() {
		return f.completed()
	}
	pods := f.newTrial(f.rollout)
	return f.keepingExits(rolledOut(pods, f.limits)).amended(func(s *State, r *Result) {
		for _, pod := range pods.current {
			suspectUntil := pod.LookAgain
			if !pod.Available || pod.Cause == nil || !pod.Fatal && suspectUntil.Sub(s.Now) > longestSuspicion {
				continue
			}
			r.Met = false
			r.blame(pod.Problem, pod)
			if !pod.Fatal && suspectUntil.After(r.WantsDeadline.NotBefore) {
				r.WantsDeadline.NotBefore, r.WantsDeadline.Why = suspectUntil.Add(time.Second), "pod "+pod.Name+" has restarted, and has yet to outlast its last run"
			}
		}
	})
}

// Watch describes a window for which a workload that has met Settled must stay up.
func (f *Foreign) Watch(window time.Duration) Watch {
	watched := Watched{Rollout: f.rollout, Limits: f.limits}
	for _, c := range f.containers() {
		watched.LivenessProbes = append(watched.LivenessProbes, c.LivenessProbe)
	}
	return Watch{Window: Window{Length: window, OutlastsLiveness: true}, Rollouts: []Watched{watched}, MinReady: f.rollout.minReady()}
}

// StaysUp is the goal of that watch.
func (f *Foreign) StaysUp(window time.Duration) Goal {
	return f.keepingExits(stayUp(f.Watch(window), f.newTrial))
}

// Disturbed is the goal of a workload that has met one of the others, and waits for further workloads.
// It is met when a pod exits, or the workload is no longer complete, so that it has to meet Settled again.
func (f *Foreign) Disturbed() Goal {
	f.rollout.NeedQuiet = false
	pods := f.newTrial(f.rollout)
	pods.exits.markComplete()
	return f.keepingExits(Goal{policy: &diagnose.Policy{WaitLimits: f.limits, Watching: true}, assess: func(s *State) Result {
		r := pods.look(s)
		if r.WantsAutoscalerOf != nil {
			return r
		}
		return Result{Met: !r.Met || pods.exits.NeedQuiet, LookAgain: r.LookAgain, Exits: r.Exits}
	}})
}

func (f *Foreign) keepingExits(goal Goal) Goal {
	goal.policy.RecentExitsCount = true
	return goal.amended(func(_ *State, r *Result) {
		if r.Exits != nil {
			f.rollout.Exits = *r.Exits
		}
	})
}

func (f *Foreign) find(s *State) kinds.Workload {
	return s.Objects.Workloads[f.rollout.UID].(kinds.Workload)
}

func (f *Foreign) removed() Result {
	return interruptedBy(Interrupted("someone else removed %s %s", f.spec.Kind, f.rollout.Name))
}

func (f *Foreign) newTrial(rollout Rollout) *trial {
	t := &trial{rolloutPods: newRolloutPods(rollout), exits: newExitLog(rollout.Exits), kind: f.spec.Kind}
	t.assessPods = func(s *State) Result {
		w := f.find(s)
		switch {
		case w.Deleting:
			return f.removed()
		case !t.rollout.Follow(w.Generation, w.Template, w.Shape):
			return interruptedBy(Interrupted("someone else changed the pod template of %s %s", w.Kind, rollout.Name))
		}
		if r := t.checkCount(s, w.Metadata(), w.Replicas); r != nil {
			return *r
		}
		r := t.assessForeign(s, podsOf(s, w.StateIn(s.Objects)))
		t.allowForRestart(&r, s, w.Generation, w.Template)
		return r
	}
	return t
}

// assessForeign is assess for a workload that is only watched.
func (p *rolloutPods) assessForeign(s *State, pods *workloadPods) Result {
	r := p.count(s, pods)
	r.blame(diagnose.Problem{Cause: pods.Problem, Fatal: true}, nil)
	if r.Met = r.Met && pods.Problem == nil; r.Met {
		return r
	}
	r.awaitStrandedPods(s, pods)
	awaited := pods.awaited()
	for _, pod := range awaited {
		if s.isStuck(pod) {
			r.fail(pod.Stuck, pod)
		}
	}
	switch {
	case len(awaited) > 0 && r.slowest == nil:
		r.Stage, r.slowest = StageTerminating, awaited[0]
		r.lookAgainAfter(s.Now, s.RecoveringUntil())
	case pods.lacksPods():
		p.refusals.explainOthers(&r, s, pods.State)
	}
	p.prepareForTimeout(&r, s, pods)
	if r.slowest == nil && r.onTimeout == nil && (pods.lacksPods() || pods.Desired == 0) && len(pods.terminating) == 0 {
		r.onTimeout = pods.standstill()
	}
	if pods.Overdue != nil {
		r.Fatal, r.overdue = true, pods.Overdue
		if r.slowest == nil || diagnose.WaitingFor(r.slowest.Object, r.slowest.Events) == nil {
			r.onTimeout = pods.Overdue
		}
	}
	r.stranded = pods.isStranded(r.Suspect())
	return r
}

// awaitStrandedPods takes in the older pods that hold up the rollout until they are ready. They get the time that a new pod does.
func (r *Result) awaitStrandedPods(s *State, pods *workloadPods) {
	for _, pod := range pods.older {
		if pod.Ready || !pods.isStranded(pod) {
			continue
		}
		if r.slowest == nil || isSlower(pod, r.slowest) {
			r.Stage, r.slowest = pod.Stage.String(), pod
		}
		problem := pod.Problem
		deadline := diagnose.Latest(pods.deadlineOf(s, pod), diagnose.ReadyChangedAt(pod.Object).Add(seconds(s.Policy.Timeout)))
		if !s.Now.Before(deadline) {
			problem.Cause, problem.Fatal = cmp.Or(pod.Cause, diagnose.WaitingFor(pod.Object, pod.Events)), true
		}
		r.blame(problem, pod)
		r.lookAgainAfter(s.Now, deadline)
	}
}
