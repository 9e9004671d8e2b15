package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// disrupted reports whether the pod was stopped from outside before its app had
// ended. An app that is told to stop may well exit 0, which is no success.
func (s *subject) disrupted() bool {
	if s.Status.Phase == corev1.PodSucceeded && s.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return true // Such a pod never ends by itself.
	}
	exit := AppState(s.Pod).Terminated
	if c := condition(s.Pod, corev1.DisruptionTarget); c != nil && c.Status == corev1.ConditionTrue &&
		(s.DeletionTimestamp != nil || s.ended()) {
		return exit == nil || !exit.FinishedAt.Before(&c.LastTransitionTime)
	}
	if s.DeletionTimestamp == nil {
		return s.Status.Phase == corev1.PodFailed && s.Status.Reason != ""
	}
	asked := s.DeletionTimestamp.Unix()
	if s.DeletionGracePeriodSeconds != nil {
		asked -= *s.DeletionGracePeriodSeconds
	}
	return exit == nil || exit.FinishedAt.Unix() >= asked
}

// lost finds a pod that was evicted, deleted, or turned away by its node.
func (s *subject) lost() *Cause {
	exit := AppState(s.Pod).Terminated
	switch {
	case s.disrupted():
	case s.ended() && exit != nil && exit.Reason == "ContainerStatusUnknown":
	case s.Status.Phase == corev1.PodFailed && !s.anyExit():
	default:
		return nil
	}

	cause := &Cause{
		Reason: Interrupted, Lost: true, Logs: CurrentRun, Message: fmt.Sprintf("pod %s was deleted", s.Name),
		Hint: "The pod was stopped from outside, so its work may be half done. Check that before you start it again.",
	}
	if app := AppContainer(s.Pod); app != nil {
		cause.Container = app.Name
	}
	disruption := condition(s.Pod, corev1.DisruptionTarget)
	switch {
	case disruption != nil && disruption.Status == corev1.ConditionTrue:
		cause.Message = fmt.Sprintf("pod %s was evicted (%s): %s", s.Name, disruption.Reason, cmp.Or(s.Status.Message, disruption.Message))
	case mentions(s.Status.Message, "pod was rejected") && s.Status.Reason != "Evicted":
		cause.Reason, cause.Logs = Rejected, NoLogs
		cause.Message = fmt.Sprintf("node %s refused pod %s (%s): %s", s.Spec.NodeName, s.Name, s.Status.Reason, s.Status.Message)
		cause.Hint = "The kubelet's own admission refused the pod. Try again if the node was only full."
	case s.Status.Reason != "":
		cause.Message = fmt.Sprintf("pod %s was stopped (%s): %s", s.Name, s.Status.Reason, s.Status.Message)
	case s.DeletionTimestamp == nil:
		cause.Message = fmt.Sprintf("node %s lost track of pod %s", s.Spec.NodeName, s.Name)
	}
	return cause
}

func (s *subject) unschedulable() *Cause {
	c := condition(s.Pod, corev1.PodScheduled)
	if s.Spec.NodeName != "" || c == nil || c.Status != corev1.ConditionFalse || c.Reason != corev1.PodReasonUnschedulable {
		return nil
	}
	cause := &Cause{
		Reason: Unschedulable, Fails: AfterUnschedulableGrace, Message: "no node can take the pod: " + c.Message,
		Hint: "Ask for less cpu or memory, check that some node has the labels in tags, or add a node.",
	}
	// The cluster autoscaler and Karpenter report what they do only in events.
	scaler := s.latest("", "", "TriggeredScaleUp", "Nominated", "NotTriggerScaleUp", "FailedScaleUp")
	if s.Status.NominatedNodeName != "" {
		cause.Fails = AtDeadline
		cause.Message += fmt.Sprintf(" (room is being made on node %s)", s.Status.NominatedNodeName)
	} else if scaler != nil && (scaler.Reason == "TriggeredScaleUp" || scaler.Reason == "Nominated") {
		cause.Fails = AtDeadline
		cause.Message += fmt.Sprintf(" (an autoscaler is making room: %s)", scaler.Message)
		cause.Hint = "The new node did not come in time. Raise deploy_timeout, or check the autoscaler."
	}
	return cause
}

func (s *subject) mountFailed() *Cause {
	event := s.setupFault("FailedMount", "FailedAttachVolume", "FailedMapVolume")
	if event == nil {
		return nil
	}
	return &Cause{
		Reason: MountFailed, Fails: AfterConfigGrace, Message: "a volume cannot be mounted: " + event.Message,
		Hint: "Create what the volume refers to. A buildpack app needs Secret objectstorage-keyfile in its namespace.",
	}
}

func (s *subject) sandboxFailed() *Cause {
	event := s.setupFault("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer")
	if event == nil {
		return nil
	}
	return &Cause{
		Reason: SandboxFailed, Fails: AfterConfigGrace,
		Message: fmt.Sprintf("node %s cannot set up the pod's sandbox: %s", s.Spec.NodeName, event.Message),
		Hint:    "This is the node's fault, not the app's: check its network plugin, its free addresses and its container runtime.",
	}
}

// setupFault returns the newest event of these reasons, unless the pod has got
// further since. Mounts come before the sandbox, and both before any pull.
func (s *subject) setupFault(reasons ...string) *Event {
	fault := s.latest("", "", reasons...)
	if fault == nil || holds(s.Pod, corev1.PodReadyToStartContainers) {
		return nil
	}
	for c := range containers(s.Pod) {
		if !c.beingMade() {
			return nil
		}
	}
	further := []string{"Pulling", "Pulled"}
	switch fault.Reason {
	case "FailedAttachVolume":
		further = append(further, "SuccessfulAttachVolume")
		fallthrough
	case "FailedMount", "FailedMapVolume":
		further = append(further, "FailedCreatePodSandBox")
	}
	if later := s.latest("", "", further...); later != nil && !later.Time.Before(fault.Time) {
		return nil
	}
	return fault
}
