// Package assess judges a set of pods against a goal: that a rollout is ready, that
// pods are gone, or that a command has ended. Package diagnose judges each single pod.
//
// It does no I/O, reads no clock and changes no job. Whatever a goal needs from
// outside, such as a later deadline or an object's events, it returns in its Result.
package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// Goal is what a wait waits for. A goal may remember what it saw at earlier looks, so use each for one wait.
type Goal interface {
	Assess(*State) Result
}

// Result is how a goal stands at one look.
type Result struct {
	Met bool
	// NeedsLiveRead means that Met rests on something not being there, which a cache
	// that lags would show too. Confirm it by a live read.
	NeedsLiveRead bool

	// Cause is the gravest thing that is wrong, if anything is. Fatal means that it fails the goal now.
	Cause *diagnose.Cause
	Fatal bool
	// Pending says what is still awaited, for a time-out that has no better cause.
	Pending string

	// Stage and Progress say how far the pods have come. They are unset if Uncounted is true,
	// as it is once someone else has taken the Deployment over.
	Stage     string
	Progress  Progress
	Uncounted bool
	// ExitCode is how the app of a bare pod has ended, if it has for good.
	ExitCode *int32
	// CommandRunning means that a run's command is running, so its output can be followed.
	CommandRunning bool
	// Notes are lines for the log.
	Notes []string

	// LookAgain is when the result may change by time alone; zero for never.
	LookAgain time.Time
	// Deadline asks for changes to the wait's deadline.
	Deadline DeadlineWish
	// WantsEventsOf asks for an object's events to be read live, and given to Tracker.SetEvents.
	WantsEventsOf *snapshot.Meta

	// blamed is the pod that has the Cause, and slowest the one that is furthest from the goal.
	blamed, slowest *Pod
	// doubted is a pod that counts as done, unless its events show that it was killed.
	doubted *Pod
}

// Progress counts a goal's pods.
type Progress struct{ Desired, Ready, Terminating int }

// DeadlineWish holds the ways in which a goal asks for another deadline. The zero value asks for nothing.
type DeadlineWish struct {
	// SlowPullOf names a pod whose image is taking long.
	SlowPullOf string
	// Allowance is the time that the pods need on top of the timeout, in all, and AllowanceFor says why.
	Allowance    time.Duration
	AllowanceFor string
	// At replaces the deadline. NotBefore does too, but only an earlier one.
	At, NotBefore time.Time
}

// StageTerminating is the stage of a wait for pods to go. The others are those of package diagnose.
const StageTerminating = "terminating"

// Suspect returns the pod whose events and log may change the result or explain it, or nil.
func (r *Result) Suspect() *Pod {
	switch {
	case r.Met:
		return r.doubted
	case r.Cause != nil:
		return r.blamed
	default:
		return r.slowest
	}
}

// countStarting takes in a pod that is meant to become ready.
func (r *Result) countStarting(pod *Pod) {
	if pod.Available || pod.Completed && pod.Cause == nil {
		r.Progress.Ready++
		if pod.MayHaveBeenKilled {
			r.NeedsLiveRead, r.doubted = true, pod
		}
		return
	}
	if r.slowest == nil || pod.Stage < r.slowest.Stage || pod.Stage == r.slowest.Stage && pod.Name < r.slowest.Name {
		r.slowest = pod
	}
	if pod.SlowPull {
		r.Deadline.SlowPullOf = pod.Name
	}
	r.blame(pod.Problem, pod)
}

// blame keeps the graver of two problems. Among equals the choice does not depend
// on the order of the pods, so that it stays the same from look to look.
func (r *Result) blame(problem diagnose.Problem, pod *Pod) {
	if problem.Cause == nil {
		return
	}
	present := diagnose.Problem{Cause: r.Cause, Fatal: r.Fatal}
	graver := problem.Worse(present)
	if !graver && !present.Worse(problem) && pod != nil && r.blamed != nil {
		graver = problem.Cause.Exits > r.Cause.Exits || problem.Cause.Exits == r.Cause.Exits && pod.Name < r.blamed.Name
	}
	if graver {
		r.Cause, r.Fatal, r.blamed = problem.Cause, problem.Fatal, pod
	}
}

// fail adds a cause that is fatal now.
func (r *Result) fail(cause *diagnose.Cause, pod *Pod) {
	r.blame(diagnose.Problem{Cause: cause, Fatal: true}, pod)
}

func (r *Result) lookAgainAt(at time.Time) { r.LookAgain = diagnose.Earliest(r.LookAgain, at) }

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
