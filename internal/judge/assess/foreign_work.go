package assess

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// podEndsWithin is how long a pod may take to end once one of its containers has failed for good. After that, another keeps it running.
const podEndsWithin = 30 * time.Second

// work follows a Job, or a pod that runs to completion, from look to look.
type work struct {
	refusals refusals
	// lastExit is the latest exit that was seen, since a Job that gives up may delete the pod that had it.
	lastExit *judge.Failure
}

// completed is the goal that the workload has done its work, or is suspended.
func (f *Foreign) completed() Goal {
	var w work
	return Goal{policy: &diagnose.Policy{WaitLimits: f.limits, RecentExitsCount: true}, assess: func(s *State) Result {
		workload := f.find(s)
		state := workload.StateIn(s.Objects)
		switch {
		case state.Completed:
			return Result{Met: true, Progress: Progress{Desired: 1}}
		case workload.Deleting && state.Failure == nil:
			return f.removed()
		default:
			return w.assess(s, podsOf(s, state))
		}
	}}
}

func (w *work) assess(s *State, pods *workloadPods) Result {
	r := Result{Progress: Progress{Desired: pods.Desired}, Pending: "the work not done", ends: true}
	switch {
	case pods.Failure != nil:
		if len(pods.failed()) == 0 && w.lastExit != nil && pods.Failure.Reason != judge.TimedOut {
			pods.Failure = w.lastExit
		}
		r.explainGivingUp(pods)
		return r
	case pods.Desired == 0:
		r.Met = !pods.Updating
		r.explainStuckPod(s, pods)
		return r
	}

	slices.SortFunc(pods.current, func(a, b *Pod) int { return oldestFirst(a.Pod, b.Pod) })
	takesTurns := r.takesTurns(s, pods)
	for _, pod := range pods.current {
		if pods.OnPodEnd == kinds.Nothing && pod.Completed && pod.Cause == nil {
			return Result{Met: true, NeedsLiveRead: true, Progress: r.Progress, completed: pod}
		}
		if !takesTurns || pod.Cause == nil || !pod.Cause.NoRoom {
			w.takeIn(&r, s, pods, pod)
		}
	}
	r.explainFailedTries(s, pods)
	if pods.lacksPods() && !takesTurns {
		w.refusals.explainOthers(&r, s, pods.State)
	}
	if r.slowest == nil && len(pods.ended)+len(pods.terminating) == 0 {
		r.onTimeout = pods.standstill()
	}
	r.Stage = r.startingStage()
	return r
}

// takeIn adds one pod that has not ended to the result.
func (w *work) takeIn(r *Result, s *State, pods *workloadPods, pod *Pod) {
	isAtWork := pod.Object.Status.Phase == corev1.PodRunning
	if pod.Ready || diagnose.PartlyDone(pod.Object) {
		r.Progress.Ready++
	}
	if pod.SlowPull {
		r.WantsDeadline.SlowPullOf = pod.Name
	}
	if r.slowest == nil || isSlower(pod, r.slowest) {
		r.slowest, r.onTimeout = pod, nil
		if isAtWork {
			r.onTimeout = stillAtWork(pod)
		}
	}

	problem := pod.Problem
	switch cause := pod.Cause; {
	case cause == nil:
	case cause.Reason == judge.ReadinessFailed:
		problem.Cause = nil // It need not be ready to do its work.
	case pods.OnPodEnd == kinds.Retry && cause.Lost:
		problem.Fatal = false
	case pods.OnPodEnd == kinds.Retry && cause.ExitCode != nil:
		w.lastExit = cause
		// Once the pod has ended it counts as one try.
		if ends := finishedAt(pod).Add(podEndsWithin); pod.Object.Spec.RestartPolicy == corev1.RestartPolicyNever && s.Now.Before(ends) {
			problem.Fatal = false
			r.lookAgainAt(ends)
		}
	}
	r.blame(problem, pod)
	r.explainOpenPod(s, pods, pod)
}

func stillAtWork(pod *Pod) *judge.Failure {
	return &judge.Failure{
		Reason: judge.TimedOut, Message: "time ran out while pod " + pod.Name + " was still running", Container: pod.Object.Spec.Containers[0].Name,
		Hint: "Its last lines of output may say how far it has come. If it is only slow, allow more time.", Clues: judge.Clues{Logs: judge.CurrentRun},
	}
}

// explainFailedTries allows a Job as many as a container has restarts, for each of the pods that it runs at once.
func (r *Result) explainFailedTries(s *State, pods *workloadPods) {
	if failed := pods.failedTries(s.Policy.Began.Add(-diagnose.RecentFor)); len(failed) > 0 {
		r.blame(diagnose.Problem{Cause: failed[0].Cause, Fatal: len(failed) > int(s.Policy.MaxRestarts)*pods.Desired}, failed[0])
	}
}
