// Package assess judges a set of pods against a goal: that a rollout is ready, that
// pods are gone, or that a command has ended. Package diagnose judges each single pod.
//
// It does no I/O, reads no clock and changes no job. Whatever a goal needs from
// outside, such as a later deadline or an object's events, it returns in its Result.
package assess

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Goal is what a wait waits for. A goal may remember what it saw at earlier looks, so use each for one wait.
type Goal struct {
	assess func(*State) Result
	// policy says how its pods are judged, and limitsByDeployment replaces the policy's limits for the pods of those Deployments.
	policy             *diagnose.Policy
	limitsByDeployment map[types.UID]judge.WaitLimits
}

// startGoal returns a goal whose pods have to become ready, and to stay so for minReady.
func startGoal(limits judge.WaitLimits, minReady time.Duration, assess func(*State) Result) Goal {
	return Goal{assess: assess, policy: &diagnose.Policy{WaitLimits: limits, MinReady: minReady}}
}

// removalGoal returns a goal whose pods have to go. No limit has a bearing on that.
func removalGoal(assess func(*State) Result) Goal {
	return startGoal(judge.DefaultWaitLimits(), 0, assess)
}

// amended returns the goal with a further rule, which may change each result that has counted the pods.
func (g Goal) amended(amend func(*State, *Result)) Goal {
	assess := g.assess
	g.assess = func(s *State) Result {
		r := assess(s)
		if !r.Uncounted {
			amend(s, &r)
		}
		return r
	}
	return g
}

// Result is how a goal stands at one look.
type Result struct {
	Met bool
	// NeedsLiveRead means that Met rests on something not being there or not having
	// happened, which a cache that lags would show too. Confirm it by a live read.
	NeedsLiveRead bool
	// NeedsLiveKills means that this read must include the events in which probes fail, and kubelets begin to kill containers.
	NeedsLiveKills bool
	// LingerUntil asks a wait whose goal is Met to go on until then for the sake of a warning, as far as its deadline allows.
	LingerUntil time.Time

	// Cause is the gravest thing that is wrong, if anything is. Fatal means that it fails the goal now.
	Cause *judge.Failure
	Fatal bool
	// Pending says how far the goal has come, as in "1 of 2 pods ready", for a time-out that has no better cause.
	Pending string

	// Stage and Progress say how far the pods have come. Uncounted means that they are
	// unset, because someone else has changed the Deployment and its pods are no longer the job's.
	Stage     string
	Progress  Progress
	Uncounted bool
	// PodsWithRoom is how many of a canary's pods have a node.
	PodsWithRoom int
	// ExitCode is how the app of a bare pod has ended, if it has for good.
	ExitCode *int32
	// CommandRunning means that a run's command is running, so its output can be followed.
	CommandRunning bool
	// Notes are lines for the log.
	Notes []string
	// Warnings are what the caller should know, whatever the verdict.
	Warnings []judge.Warning
	// FailedHooks warn of pre-stop hooks that have failed, whatever the goal. Several waits of one job may find the same.
	FailedHooks []judge.Warning
	// Exits, if set, is the new value of the rollout's Exits. Keep it for any later wait on that rollout.
	Exits *Exits

	// LookAgain is when the result may change by time alone; zero for never.
	LookAgain time.Time
	// WantsDeadline asks for changes to the wait's deadline.
	WantsDeadline DeadlineRequest
	// WantsReplicaSetWoken asks for the Deployment's ReplicaSet to be woken, so that it tries again to create its pods.
	WantsReplicaSetWoken bool
	// WantsEventsOf asks for an object's events to be read live, and put into State.Events.
	WantsEventsOf *snapshot.Meta
	// WantsAutoscalerOf asks for a Deployment's autoscaler to be read live, and put into State.Autoscalers.
	WantsAutoscalerOf *snapshot.Meta
	// WantsMetricsOf asks for the operator's metrics of these pods to be read, and put into State.Metrics.
	WantsMetricsOf []string
	// WantsHold comes with Met, and means that the goal has only paused for its Deployment to be put on hold.
	WantsHold bool

	// appType is that of the rollout at fault, in a watch.
	appType string
	// health, if set, replaces the one that the counts give.
	health Health
	// ends means that the pods have a piece of work to do, and stranded that nothing replaces the suspect although its template has changed.
	ends, stranded bool
	// blamed is the pod that has the Cause, and slowest the one that is furthest from the goal.
	blamed, slowest *Pod
	// completed is a pod that counts as done, unless its events show that it was told to stop.
	completed *Pod
	// timed means that a pod counts as ready because nothing has been heard of it for a while.
	timed bool
	// waitsForRoom means that Cause is a lack of room, which other pods are about to make.
	waitsForRoom bool
	// onTimeout, if set, is the cause of a time-out when there is no Cause.
	onTimeout *judge.Failure
	// overdue is as in kinds.State.
	overdue *judge.Failure
}

// Progress counts a goal's pods.
type Progress struct{ Desired, Ready, Terminating int }

// DeadlineRequest holds the ways in which a goal asks for another deadline. The zero value asks for nothing.
type DeadlineRequest struct {
	// SlowPullOf names a pod whose image is taking long.
	SlowPullOf string
	// Allowance is the time that the pods need on top of the timeout, in all, and AllowanceFor explains it.
	Allowance    time.Duration
	AllowanceFor string
	// At replaces the deadline. NotBefore does too, but only an earlier one. Why explains either.
	At, NotBefore time.Time
	Why           string
}

// StageTerminating is the stage of a wait for pods to go. The others are those of package diagnose.
const StageTerminating = "terminating"

// Suspect returns the pod whose events and log may change the result or explain it, or nil.
func (r *Result) Suspect() *Pod {
	switch {
	case r.Met:
		return r.completed
	case r.causeExplains():
		return r.blamed
	default:
		return r.slowest
	}
}

// LacksRoom reports whether the gravest thing that is wrong would end if other pods went.
func (r *Result) LacksRoom() bool {
	return r.Cause != nil && r.Cause.NoRoom && r.Cause.Fails.NeedsRoom()
}

// countStarting takes in a pod that is meant to become ready.
func (r *Result) countStarting(pod *Pod) {
	if pod.Available || pod.Completed && pod.Cause == nil {
		r.Progress.Ready++
		r.NeedsLiveRead, r.timed = r.NeedsLiveRead || pod.Timed || pod.Completed, r.timed || pod.Timed
		if pod.Completed {
			r.completed = pod
		}
		return
	}
	if r.slowest == nil || isSlower(pod, r.slowest) {
		r.slowest = pod
	}
	if pod.PhaseBy.After(r.WantsDeadline.NotBefore) {
		r.WantsDeadline.NotBefore, r.WantsDeadline.Why = pod.PhaseBy, "pod "+pod.Name+" has ended, and its node has yet to say how"
	}
	if pod.SlowPull {
		r.WantsDeadline.SlowPullOf = pod.Name
	}
	r.blame(pod.Problem, pod)
}

// isSlower orders pods by their stage. One that only waits for another to make room is not what holds things up.
func isSlower(pod, other *Pod) bool {
	if pod.WaitsForRoom != other.WaitsForRoom {
		return other.WaitsForRoom
	}
	return pod.Stage < other.Stage || pod.Stage == other.Stage && pod.Name < other.Name
}

// blame keeps the graver of two problems. Among equals the choice does not depend
// on the order of the pods, so that it stays the same from look to look.
func (r *Result) blame(problem diagnose.Problem, pod *Pod) {
	if problem.Cause == nil {
		return
	}
	present := diagnose.Problem{Cause: r.Cause, Fatal: r.Fatal, WaitsForRoom: r.waitsForRoom}
	graver := problem.Worse(present)
	if !graver && !present.Worse(problem) && pod != nil && r.blamed != nil {
		graver = problem.Cause.Exits > r.Cause.Exits || problem.Cause.Exits == r.Cause.Exits && pod.Name < r.blamed.Name
	}
	if graver {
		r.Cause, r.Fatal, r.waitsForRoom, r.blamed = problem.Cause, problem.Fatal, problem.WaitsForRoom, pod
	}
}

// fail adds a cause that is fatal now.
func (r *Result) fail(cause *judge.Failure, pod *Pod) {
	r.blame(diagnose.Problem{Cause: cause, Fatal: true}, pod)
}

func (r *Result) lookAgainAt(at time.Time) { r.LookAgain = diagnose.Earliest(r.LookAgain, at) }

// lookAgainAfter is lookAgainAt for those of the times that are after now.
func (r *Result) lookAgainAfter(now time.Time, times ...time.Time) {
	for _, at := range times {
		if at.After(now) {
			r.lookAgainAt(at)
		}
	}
}

// startingStage is the stage of a wait for pods to be ready: that of its slowest pod.
func (r *Result) startingStage() string {
	switch {
	case r.slowest != nil && !r.Met:
		return r.slowest.Stage.String()
	case r.Progress.Ready < r.Progress.Desired:
		return diagnose.StageScheduling.String()
	default:
		return diagnose.StageRunning.String()
	}
}
