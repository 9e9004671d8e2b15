package diagnose

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// autoscalerMemory is how long after an autoscaler has added nodes it is taken to be at work.
const autoscalerMemory = 10 * time.Minute

var (
	// schedulerAsides matches what the scheduler appends on the ways out that it has tried in vain.
	schedulerAsides = regexp.MustCompile(`(?s) (no new claims to deallocate|still not schedulable|preemption: ).*`)
	nodeTally       = regexp.MustCompile(`^0/\d+ nodes are available: `)
)

func (s *subject) unschedulable() *judge.Failure {
	c := condition(s.Pod, corev1.PodScheduled)
	if s.Spec.NodeName != "" || c == nil || c.Status != corev1.ConditionFalse || c.Reason != corev1.PodReasonUnschedulable {
		return nil
	}
	said := schedulerAsides.ReplaceAllString(c.Message, "")
	if mentions(said, "unbound immediate persistentvolumeclaims", "available persistent volumes to bind") && len(claimsOf(s.Pod)) > 0 {
		cause := unboundClaims(claimsOf(s.Pod))
		cause.Reason, cause.Fails = judge.Unschedulable, judge.AfterUnschedulableGrace
		return cause
	}
	cause := &judge.Failure{Reason: judge.Unschedulable, Fails: judge.AfterUnschedulableGrace}
	switch {
	case mentions(said, "readwriteoncepod access mode"):
		cause.Message = WithDetail("a volume claim can be mounted by only one pod, and another pod has it", said)
		cause.Hint, cause.ManifestHint, cause.NoRoom = oneNodeHint, oneNodeManifestHint, true
	case mentions(said, "persistentvolumeclaim "):
		// No new node would help.
		cause.Message = WithDetail("the pod cannot have its volume", strings.TrimSuffix(nodeTally.ReplaceAllString(said, ""), ". not found"))
		cause.Hint = "Create the volume claim. If it is being deleted, wait until it is gone and create it again."
	default:
		s.explainLackOfNode(cause, said)
	}
	return cause
}

// explainLackOfNode completes the cause of a pod that another node may help. said is the scheduler's message.
func (s *subject) explainLackOfNode(cause *judge.Failure, said string) {
	cause.NoRoom = mentions(said, "insufficient ", "too many pods", "free ports", "anti-affinity", "topology spread")
	cause.Hint = "Ask for less cpu or memory, check that some node has the labels that the app asks for (tags), or add a node."
	cause.ManifestHint = "Ask for fewer resources, check that some node meets the pod's selector, affinity and tolerations, or add a node."

	what, nodeIsComing := "no node can take the pod", false
	// The cluster autoscaler and Karpenter report what they do only in events.
	switch scaler := s.lastEvent("", "", "TriggeredScaleUp", "Nominated", "NotTriggerScaleUp", "FailedScaleUp", "FailedScheduling"); {
	case s.Status.NominatedNodeName != "":
		what, cause.Fails = fmt.Sprintf("no node can take the pod yet (room is being made on node %s)", s.Status.NominatedNodeName), judge.AtDeadline
	case scaler != nil && scaler.AddsNodes():
		what, said, nodeIsComing = "no node can take the pod yet, and an autoscaler is making room", scaler.Message, true
	case scaler != nil:
		what, said = what+", and the autoscaler cannot add one", nodeTally.ReplaceAllString(said, "")+" "+scaler.Message
	case s.policy.NodesAddedAt.After(s.CreationTimestamp.Add(-autoscalerMemory)):
		// Karpenter drops events beyond a few a second, and the cluster autoscaler
		// sends none for a pod that fits a node which is already on its way.
		what, nodeIsComing = "no node can take the pod yet, but an autoscaler has been adding nodes", true
	}
	cause.Message = WithDetail(what, said)
	if nodeIsComing {
		cause.Fails, cause.Hint = judge.AtDeadline, "The new node did not come in time. Allow more time (deploy_timeout), or check the cluster's autoscaler."
		cause.ManifestHint = "The new node did not come in time. Allow more time, or check the cluster's autoscaler."
	}
}

// claimsOf returns the names of the PersistentVolumeClaims that a pod mounts.
func claimsOf(pod *corev1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		if volume := &pod.Spec.Volumes[i]; volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

func unboundClaims(claims []string) *judge.Failure {
	cause := &judge.Failure{
		Message: "the pod waits for volume claim " + claims[0] + ", which has no volume",
		Hint:    "Check that the claim's storage class exists, and that its provisioner is running.",
		Clues:   judge.Clues{Claims: claims},
	}
	if len(claims) > 1 {
		cause.Message = "the pod waits for one of the volume claims " + strings.Join(claims, ", ") + ", which has no volume"
	}
	return cause
}

// ExplainClaim adds to a failure what the events of one of its Claims say, oldest first.
// It changes nothing, and returns false, if they do not show that this claim is unbound.
func ExplainClaim(f *judge.Failure, claim string, events []judge.Event) bool {
	if len(events) == 0 || events[len(events)-1].Reason == "ProvisioningSucceeded" {
		return false
	}
	// The controller's notes that it is waiting repeat, and would hide a provisioner's error.
	telling := events[len(events)-1]
	for _, event := range events {
		if event.Type == corev1.EventTypeWarning {
			telling = event
		}
	}
	f.Message, f.Events = WithDetail(unboundClaims([]string{claim}).Message, telling.Message), events
	return true
}
