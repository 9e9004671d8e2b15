package assess

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// AsFailure returns why the goal has failed, for a result that is fatal or whose deadline has passed.
func (r *Result) AsFailure() *judge.Failure {
	failure := *r.failureCause()
	failure.AppType = r.appType
	if suspect := r.Suspect(); suspect != nil {
		failure.Pod = suspect.Name
	}
	// For a pod that may only be slow, the time to raise is not the wait's own.
	if r.overdue != nil && failure.Message != r.overdue.Message && slices.Contains([]string{judge.ReadinessFailed, judge.StartupFailed, judge.TimedOut}, failure.Reason) {
		const advice = " Kubernetes has given the rollout up after its progressDeadlineSeconds, so more time takes a higher one."
		failure.Hint, failure.ManifestHint = failure.Hint+advice, cmp.Or(failure.ManifestHint, failure.Hint)+advice
	}
	if pod := r.Suspect(); r.stranded && pod != nil {
		failure.Message = "the pod is of an earlier template, and is not replaced while it is unwell: " + failure.Message
		failure.Hint, failure.ManifestHint = "The template has changed since. Delete the pod, to have it made anew: kubectl delete pod -n "+pod.Namespace+" "+pod.Name, ""
	}
	return &failure
}

func (r *Result) failureCause() *judge.Failure {
	if r.causeExplains() {
		return r.Cause
	}
	if r.onTimeout != nil {
		return r.onTimeout
	}
	cause := &judge.Failure{
		Reason: judge.TimedOut, Message: "time ran out with " + r.Pending,
		Hint: "Nothing reported a fault. If the pods are only slow, allow more time.",
	}
	switch pod := r.slowest; {
	case pod == nil:
	case r.Stage == StageTerminating && pod.State == diagnose.Terminating:
		cause.Message += fmt.Sprintf(": pod %s is still stopping", pod.Name)
		cause.Hint = "A pod gets its whole termination grace period to stop. Allow more time, or make the app stop sooner on SIGTERM."
	case r.Stage == StageTerminating:
		cause.Message += fmt.Sprintf(": nothing has deleted pod %s", pod.Name)
		cause.Hint = "Check what was meant to remove the pod, and that Kubernetes' controller manager is running."
	default:
		if waiting := diagnose.WaitingFor(pod.Object, pod.Events); waiting != nil {
			if waiting.Reason == judge.TimedOut {
				waiting.Message = "time ran out: " + waiting.Message
			}
			return waiting
		}
		cause.Message += fmt.Sprintf(": pod %s is %s", pod.Name, pod.State)
		if pod.Ready {
			cause.Message += ", but has not been for long enough"
		}
	}
	return cause
}

// causeExplains reports whether Cause is the answer to a failure. A lack of room is
// not, while the pod that would make room has yet to become ready.
func (r *Result) causeExplains() bool {
	return r.Cause != nil && (!r.waitsForRoom || r.slowest == nil || r.slowest.WaitsForRoom)
}
