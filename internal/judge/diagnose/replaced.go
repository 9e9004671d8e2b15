package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// OwnFault returns why a pod that its controller replaces has only itself to blame, or nil. cause is that of its finding.
func OwnFault(pod *corev1.Pod, cause *judge.Failure) *judge.Failure {
	s := subject{Pod: pod}
	switch {
	case cause != nil && (cause.Overuse != "" || !cause.Lost && cause.ExitCode != nil && s.restartsAlways()):
		return cause
	case cause == nil && pod.Status.Phase == corev1.PodSucceeded && s.endsByOwnPolicies():
		name := pod.Spec.Containers[0].Name
		return &judge.Failure{Message: "container " + name + " exited with code 0", Container: name, ExitCode: new(int32(0))}
	default:
		return nil
	}
}

// RepeatedLoss is the cause of a job that has lost count pods through their own fault. last is OwnFault of the latest of them.
func RepeatedLoss(last *judge.Failure, count int32, policy Policy) *judge.Failure {
	cause := &judge.Failure{Container: last.Container, ExitCode: last.ExitCode, Clues: judge.Clues{Logs: judge.CurrentRun, Exits: count}}
	if last.Overuse != "" {
		what := "a pod was evicted for its use of disk or memory"
		if count > 1 {
			what = fmt.Sprintf("%d pods were evicted for their use of disk or memory", count)
		}
		cause.Reason, cause.Message, cause.ExitCode = judge.Evicted, WithDetail(what, last.Overuse), nil
		cause.Hint = "The app uses more than it is given. Make it write fewer files and logs or use less memory, or give it more."
	} else {
		cause.Reason, cause.Message = judge.CrashLoop, fmt.Sprintf("%s, and its pod was replaced (%d so far)", last.Message, count)
		cause.Hint = "The container's own restartPolicy lets it end, so each exit costs a pod. Its last lines of output usually say why."
		if last.Reason == judge.OOMKilled {
			cause.Reason, cause.Hint = judge.OOMKilled, last.Hint
		}
	}
	if count <= policy.MaxRestarts {
		cause.Fails = judge.AtDeadline
	}
	return cause
}
