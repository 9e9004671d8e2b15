package diagnose

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// withRunGate returns the pod as the kubelet would report it if it had a run's readiness gate too.
func withRunGate(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: judge.RunReadinessGate})
	ready := reportedCondition(pod, corev1.PodReady)
	if ready == nil {
		return pod
	}
	closed := fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", judge.RunReadinessGate)
	if ready.Status == corev1.ConditionTrue {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "ReadinessGatesNotReady", closed
	} else if ready.Reason == "ReadinessGatesNotReady" {
		ready.Message += ", " + closed
	}
	ready.LastTransitionTime = pod.CreationTimestamp
	return pod
}

func TestTheGateOfARunChangesNoFinding(t *testing.T) {
	slow := defaults()
	slow.MinReady = 5 * time.Second
	all := slices.DeleteFunc(fixtures(t), func(f fixture) bool {
		// A silent node shows only in that Ready turns false, and behind a closed gate it is false already.
		return f.Pod == nil || reportedCondition(f.Pod, corev1.ContainersReady) == nil || f.name == "built/node-silent.json"
	})
	if len(all) == 0 {
		t.Fatal("no fixture has the condition ContainersReady")
	}
	for _, f := range all {
		for _, policy := range []Policy{defaults(), slow, OneLookPolicy()} {
			want, got := Pod(f.Pod, nil, f.At, policy, Memory{}), Pod(withRunGate(f.Pod), nil, f.At, policy, Memory{})
			if !reflect.DeepEqual(want, got) {
				t.Errorf("%s: got %+v (%v), want %+v (%v)", f.name, got, got.Cause, want, want.Cause)
			}
		}
	}
}

func TestARunIsReadyFromWhenItsOtherGateOpened(t *testing.T) {
	pod := withRunGate(podWith(oneOff, func(pod *corev1.Pod) {
		pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/balancer"}}
		pod.Status.Conditions = append(pod.Status.Conditions,
			corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionTrue, LastTransitionTime: stamp(2)},
			corev1.PodCondition{Type: "example.com/balancer", Status: corev1.ConditionTrue, LastTransitionTime: stamp(20)})
	}))
	policy := defaults()
	policy.MinReady = 10 * time.Second
	if f := Pod(pod, nil, at(25), policy, Memory{}); f.State != Up || f.Available || f.Cause != nil || !f.LookAgain.Equal(at(31)) {
		t.Errorf("five seconds after the gate opened: %+v", f)
	}
}
