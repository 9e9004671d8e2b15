package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestAMissingClaimIsNotLeftToAnAutoscaler(t *testing.T) {
	pod, policy := podWith(noStatus), defaults()
	pod.Spec.NodeName, policy.NodesAddedAt = "", at(0)
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
		Message: `0/1 nodes are available: persistentvolumeclaim "uploads" not found. not found`,
	}}
	cause := Pod(pod, nil, at(1), policy, Memory{}).Cause
	if cause.Fails != judge.AfterUnschedulableGrace || cause.Message != `the pod cannot have its volume: persistentvolumeclaim "uploads" not found` {
		t.Errorf("got %v, which fails at %d", cause, cause.Fails)
	}
}

func TestAPodWaitsForAnAutoscalerThatIsAtWorkUnlessThatDeclinesIt(t *testing.T) {
	pod := podWith(noStatus)
	pod.Spec.NodeName = ""
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	for name, test := range map[string]struct {
		nodesAddedAt int
		event        judge.Event
		want         judge.FailTime
	}{
		"it added nodes lately":   {-300, judge.Event{}, judge.AtDeadline},
		"it added nodes long ago": {-3600, judge.Event{}, judge.AfterUnschedulableGrace},
		"it declines this pod":    {0, judge.Event{Reason: "NotTriggerScaleUp", Message: "pod didn't trigger scale-up: 1 Insufficient cpu"}, judge.AfterUnschedulableGrace},
		"Karpenter declines it":   {0, judge.Event{Reason: "FailedScheduling", Message: "Failed to schedule pod, incompatible with nodepool"}, judge.AfterUnschedulableGrace},
		"the scheduler has tried": {0, judge.Event{Reason: "FailedScheduling", Message: "0/1 nodes are available"}, judge.AtDeadline},
	} {
		policy := defaults()
		policy.NodesAddedAt = at(test.nodesAddedAt)
		var events []judge.Event
		if test.event.Explains() {
			events = append(events, test.event)
		}
		if f := Pod(pod, events, at(1), policy, Memory{}); f.Cause.Fails != test.want {
			t.Errorf("%s: got %+v", name, f.Cause)
		}
	}
}
