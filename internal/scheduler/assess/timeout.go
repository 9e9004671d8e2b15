package assess

import (
	"fmt"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// FailureCause returns why the goal has failed, for a result that is fatal or whose deadline has passed.
func (r *Result) FailureCause() *diagnose.Cause {
	if r.Cause != nil {
		return r.Cause
	}
	cause := &diagnose.Cause{
		Reason: diagnose.TimedOut, Message: fmt.Sprintf("the deadline passed in stage %s: %s", r.Stage, r.Pending),
		Hint: "Nothing reported a fault. If the pods are only slow, raise the timeout; otherwise look at their events.",
	}
	if pod := r.slowest; pod != nil {
		cause.Message += fmt.Sprintf("; pod %s is %s", pod.Name, pod.State)
		if pod.Reason != "" {
			cause.Message += " (" + pod.Reason + ")"
		}
		if app := diagnose.AppContainer(pod.Object); app != nil && diagnose.AppState(pod.Object).Running != nil {
			cause.Container, cause.Logs = app.Name, diagnose.CurrentRun
		}
	}
	return cause
}
