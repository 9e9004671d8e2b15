package assess

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// PodReady is the goal that one bare pod has been ready for minReady, or has finished with exit code 0.
func PodReady(ref snapshot.PodRef, minReady time.Duration, limits judge.WaitLimits) Goal {
	return startGoal(limits, minReady, func(s *State) Result {
		r, pod := assessPod(s, ref)
		r.Met = r.Progress.Ready == 1
		if r.Met && pod.Completed {
			r.Warnings = diagnose.CommandWarnings(pod.Object)
		} else if r.Met {
			r.Warnings = diagnose.MeshWarnings(pod.Object)
		}
		r.Stage = r.startingStage()
		return r
	})
}

// PodHasNode is the goal that one bare pod has been given a node.
func PodHasNode(ref snapshot.PodRef, limits judge.WaitLimits) Goal {
	return startGoal(limits, 0, func(s *State) Result {
		r, pod := assessPod(s, ref)
		r.Met, r.NeedsLiveRead = pod != nil && pod.Object.Spec.NodeName != "", false
		r.Stage = r.startingStage()
		return r
	})
}

// CommandEnded is the goal that a pod's command has ended with exit code 0. Once
// the command has started, its own timeout replaces the deadline.
func CommandEnded(ref snapshot.PodRef, timeout time.Duration, limits judge.WaitLimits) Goal {
	var input inputCheck
	return Goal{policy: &diagnose.Policy{WaitLimits: limits, CommandDecides: true}, assess: func(s *State) Result {
		r, pod := assessPod(s, ref)
		if pod == nil {
			return r
		}
		r.Met, r.slowest = pod.Completed && pod.Cause == nil, pod
		r.Stage, r.Pending, r.Warnings = pod.Stage.String(), "the command not started", diagnose.CommandWarnings(pod.Object)

		state := diagnose.AppStatus(pod.Object).State
		if state.Running != nil || state.Terminated != nil && state.Terminated.Reason != "StartError" {
			r.Stage = diagnose.StageRunning.String()
		}
		if state.Running != nil {
			r.CommandRunning, r.onTimeout = true, &judge.Failure{
				Reason: judge.TimedOut, Container: ref.Container,
				Message: "the command has run for longer than its limit of " + phrase.Seconds(timeout) + " (run_timeout)",
				Hint:    "The command's work may be half done. If it is only slow, allow it more time.",
				Clues:   judge.Clues{Logs: judge.CurrentRun},
			}
			// The timestamp is cut to a whole second, and may be missing.
			if started := state.Running.StartedAt; !started.IsZero() {
				r.WantsDeadline.At, r.WantsDeadline.Why = started.Add(time.Second+timeout), "the command has started, and may run for "+phrase.Seconds(timeout)
			}
		}
		input.overrule(&r, pod, s.Now)
		return r
	}}
}

// assessPod starts the result of a goal with one pod. It also returns that pod, unless it is gone.
func assessPod(s *State, ref snapshot.PodRef) (Result, *Pod) {
	r := Result{Progress: Progress{Desired: 1}, Pending: phrase.Ready(0, 1)}
	pod := s.Pods[ref.UID]
	if pod == nil {
		r.fail(&judge.Failure{
			Reason: judge.Interrupted, Message: fmt.Sprintf("pod %s was deleted", ref.Name),
			Hint: "The pod was removed from outside, so its work may be half done. Check that before you start it again.",
		}, nil)
		return r, nil
	}
	r.countStarting(pod)
	exit := diagnose.AppStatus(pod.Object).State.Terminated
	if exit != nil && !diagnose.ExitIsUnknown(exit) && pod.Object.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		r.ExitCode = &exit.ExitCode
	}
	return r, pod
}

// inputGrace is how long after a command's end its input may still be marked as delivered.
const inputGrace = 5 * time.Second

// inputCheck keeps a command's exit code from deciding a run if the command may have had only a part of its input.
type inputCheck struct {
	// endSeenAt is when the command was first seen to have ended with its input under way.
	endSeenAt time.Time
}

func (c *inputCheck) overrule(r *Result, pod *Pod, now time.Time) {
	switch pod.Object.Annotations[judge.AnnotationInput] {
	case judge.InputBroken:
		r.failForInput(pod, "the command's input broke off, or the command has ended without reading all of it")
	case judge.InputBegun, judge.InputComplete:
		// Any other cause, such as a lack of memory, says why the input was left unread.
		if r.ExitCode == nil || pod.Cause != nil && pod.Cause.Reason != judge.NonZeroExit {
			return
		}
		if c.endSeenAt.IsZero() {
			c.endSeenAt = now
		}
		if until := c.endSeenAt.Add(inputGrace); now.Before(until) {
			r.Met, r.Fatal, r.Cause, r.LookAgain = false, false, nil, until
			r.WantsDeadline.NotBefore, r.WantsDeadline.Why = until, "the command has ended, and the end of its input has yet to be confirmed"
			return
		}
		r.failForInput(pod, "the command has ended before all of its input had arrived")
	}
}

func (r *Result) failForInput(pod *Pod, message string) {
	r.Met, r.Fatal, r.blamed = false, true, pod
	r.Cause = &judge.Failure{
		Reason: judge.Interrupted, Message: message,
		Hint:  "The command may have acted on a part of its input. Check that before you start it again, and send it no more than it reads.",
		Clues: judge.Clues{Logs: judge.CurrentRun},
	}
	if app := diagnose.AppContainer(pod.Object); app != nil {
		r.Cause.Container = app.Name
	}
}
