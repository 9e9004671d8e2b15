package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

const (
	oneNodeHint         = "A rollout starts a new pod before it stops an old one. Have the old pods go first (strategy: recreate), or use a ReadWriteMany claim."
	oneNodeManifestHint = "A rollout starts a new pod before it stops an old one. Set the Deployment's strategy to Recreate, or use a ReadWriteMany claim."
)

func (s *subject) mountFailed() *judge.Failure {
	event := s.setupFault("FailedMount", "FailedAttachVolume", "FailedMapVolume")
	if event == nil {
		return nil
	}
	if mentions(event.Message, "multi-attach error") {
		return &judge.Failure{
			Reason: judge.MountFailed, Fails: judge.AfterConfigGrace, Hint: oneNodeHint, ManifestHint: oneNodeManifestHint,
			Message: WithDetail("a volume claim can be mounted by only one node, and another node has it", event.Message),
		}
	}
	return &judge.Failure{
		Reason: judge.MountFailed, Fails: judge.AfterConfigGrace, Message: WithDetail("a volume cannot be mounted", event.Message),
		Hint:         "Create the Secret, ConfigMap or claim that the volume refers to. A buildpack app needs Secret objectstorage-keyfile in its namespace.",
		ManifestHint: "Create the Secret, ConfigMap or claim that the volume refers to.",
	}
}

func (s *subject) sandboxFailed() *judge.Failure {
	event := s.setupFault("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer", "FailedPrepareDynamicResources")
	if event == nil {
		return nil
	}
	if event.Reason == "FailedPrepareDynamicResources" {
		return &judge.Failure{
			Reason: judge.SandboxFailed, Fails: judge.AfterConfigGrace,
			Message: WithDetail(fmt.Sprintf("node %s cannot prepare the devices that the pod claims", s.Spec.NodeName), event.Message),
			Hint:    "Check the pod's ResourceClaims, and that their driver is running on the node.",
		}
	}
	return &judge.Failure{
		Reason: judge.SandboxFailed, Fails: judge.AfterConfigGrace,
		Message: WithDetail(fmt.Sprintf("node %s cannot set up the pod's network or sandbox", s.Spec.NodeName), event.Message),
		Hint:    "This is the node's fault, not the app's: check its network plugin, its free addresses and its container runtime.",
	}
}

// setupFault returns the newest event of these reasons, unless the pod has got
// further since. Mounts come before the sandbox, and both before any pull.
func (s *subject) setupFault(reasons ...string) *judge.Event {
	fault := s.lastEvent("", "", reasons...)
	anyMade := anyContainer(s.Pod, func(c container) bool { return !c.beingMade() })
	if fault == nil || anyMade || holds(s.Pod, corev1.PodReadyToStartContainers) {
		return nil
	}
	further := []string{"Pulling", "Pulled"}
	switch fault.Reason {
	case "FailedAttachVolume":
		further = append(further, "SuccessfulAttachVolume")
		fallthrough
	case "FailedMount", "FailedMapVolume":
		further = append(further, "FailedCreatePodSandBox")
	}
	if later := s.lastEvent("", "", further...); later != nil && !later.Time.Before(fault.Time) {
		return nil
	}
	return fault
}
