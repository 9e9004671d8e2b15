package diagnose

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// phaseWait is how long a pod whose containers have all ended gets to show its final phase.
const phaseWait = 10 * time.Second

// awaitingPhaseUntil returns until when nothing can be said of a pod whose app has just
// ended for good, or the zero time. The kubelet reports the exit first. That it evicted
// the pod, or that the node is shutting down, it tells only with the final phase.
func (s *subject) awaitingPhaseUntil() time.Time {
	if !s.endedForGood(s.app()) || s.ended() || s.DeletionTimestamp != nil || s.stoppedByKubelet() != nil {
		return time.Time{}
	}
	if anyContainer(s.Pod, func(c container) bool { return !c.init && !s.endedForGood(c) }) {
		return time.Time{} // That container may keep the pod running for ever.
	}
	if s.memory.endedAt.IsZero() {
		s.memory.endedAt = s.now
	}
	if until := s.memory.endedAt.Add(phaseWait); s.now.Before(until) {
		return until
	}
	return time.Time{}
}

// stoppedByKubelet returns the event in which the kubelet stops the pod for a reason of
// its own, or nil. After an eviction for the use of disk, that event is the only trace.
func (s *subject) stoppedByKubelet() *judge.Event {
	if evicted := s.lastEvent("", "", "Evicted"); evicted != nil {
		return evicted
	}
	// A command that ends by itself is never told to stop.
	app := s.app()
	if app.spec == nil || s.Spec.RestartPolicy != corev1.RestartPolicyNever || s.DeletionTimestamp != nil || s.lastKill(app) != nil {
		return nil
	}
	stop, exit := s.lastEvent(app.Name, "Stopping container", "Killing"), app.State.Terminated
	if stop == nil || exit == nil || stop.Time.After(exit.FinishedAt.Time) {
		return nil
	}
	return stop
}

// disrupted reports whether the pod was stopped from outside before its app had
// ended. An app that is told to stop may well exit 0, which is no success.
func (s *subject) disrupted() bool {
	// A pod that is always restarted never ends by itself.
	if s.Status.Phase == corev1.PodSucceeded && s.Spec.RestartPolicy == corev1.RestartPolicyAlways && !s.endsByOwnPolicies() || s.stoppedByKubelet() != nil {
		return true
	}
	exit := s.app().State.Terminated
	if c := s.disruption(); c != nil && (s.DeletionTimestamp != nil || s.ended()) {
		// The kubelet sets the condition only after the containers have stopped, so its time tells nothing.
		return c.Reason == corev1.PodReasonTerminationByKubelet || exit == nil || !exit.FinishedAt.Before(&c.LastTransitionTime)
	}
	if s.DeletionTimestamp == nil {
		return s.Status.Phase == corev1.PodFailed && s.Status.Reason != ""
	}
	return exit == nil || exit.FinishedAt.Unix() >= DeletedAt(s.Pod).Unix()
}

func (s *subject) disruption() *corev1.PodCondition {
	if c := condition(s.Pod, corev1.DisruptionTarget); c != nil && c.Status == corev1.ConditionTrue {
		return c
	}
	return nil
}

// ExitIsUnknown reports whether an exit code is made up, because the node lost track of the
// container: by the kubelet, or by containerd for a task that a reboot has taken away.
func ExitIsUnknown(exit *corev1.ContainerStateTerminated) bool {
	return exit.Reason == "ContainerStatusUnknown" || exit.Reason == restartingAll || exit.Reason == "Unknown" && exit.ExitCode == 255
}

// lost finds a pod that was evicted, deleted, or turned away by its node.
func (s *subject) lost() *judge.Failure {
	exit := s.app().State.Terminated
	switch {
	case s.disrupted():
	case exit != nil && ExitIsUnknown(exit) && (s.ended() || s.endedForGood(s.app())):
	case s.Status.Phase == corev1.PodFailed && !s.anyExit():
	default:
		return nil
	}

	cause := &judge.Failure{
		Reason: judge.Interrupted, Message: fmt.Sprintf("pod %s was deleted", s.Name),
		Hint:  "The pod was stopped from outside, so its work may be half done. Check that before you start it again.",
		Clues: judge.Clues{Lost: true, Logs: judge.CurrentRun},
	}
	if app := AppContainer(s.Pod); app != nil {
		cause.Container = app.Name
	}
	var said string
	switch disruption, stop := s.disruption(), s.stoppedByKubelet(); {
	case disruption != nil:
		said = cmp.Or(s.Status.Message, disruption.Message)
		cause.Message = WithDetail(fmt.Sprintf("the pod was evicted (%s)", disruption.Reason), said)
	case mentions(s.Status.Message, "pod was rejected") && s.Status.Reason != "Evicted":
		cause.Reason, cause.Logs = judge.Rejected, judge.NoLogs
		cause.Message = WithDetail(fmt.Sprintf("node %s refused the pod (%s)", s.Spec.NodeName, s.Status.Reason), s.Status.Message)
		cause.Hint = "The node would not take the pod. Try again if it was only full."
	case s.Status.Reason != "":
		said = s.Status.Message
		cause.Message = WithDetail(fmt.Sprintf("the pod was stopped (%s)", s.Status.Reason), said)
	case stop != nil && stop.Reason == "Evicted":
		said = stop.Message
		cause.Message = WithDetail("the pod was evicted", said)
	case stop != nil:
		cause.Message = fmt.Sprintf("node %s stopped the pod before its command had ended", s.Spec.NodeName)
	case s.DeletionTimestamp == nil:
		cause.Message = fmt.Sprintf("node %s lost track of pod %s, as it does when it restarts", s.Spec.NodeName, s.Name)
	}
	// These are the kubelet's words for a limit on disk, and for using more than was requested on a node that is short.
	if mentions(said, "usage exceeds the total limit", "exceeded its local ephemeral storage limit", "usage of emptydir volume", " was using ") {
		cause.Overuse = said
	}
	return cause
}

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
