package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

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
		interrupt(r, pod, "the command's input broke off, or the command has ended without reading all of it")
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
		interrupt(r, pod, "the command has ended before all of its input had arrived")
	}
}

func interrupt(r *Result, pod *Pod, message string) {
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
