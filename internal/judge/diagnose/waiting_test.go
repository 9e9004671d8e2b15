package diagnose

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func withClaim(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
}

func TestWhatAPodWithNoFaultIsWaitingFor(t *testing.T) {
	noNode := func(pod *corev1.Pod) { pod.Spec.NodeName = "" }
	gated := func(pod *corev1.Pod) { pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue"}} }
	probed := func(pod *corev1.Pod) { pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{} }
	hooked := func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{}}
	}
	creating := appIs(waits("ContainerCreating", ""))
	for want, tt := range map[string]struct {
		pod   *corev1.Pod
		event judge.Event
	}{
		"TimedOut: no scheduler has given":                         {pod: podWith(noNode)},
		"TimedOut: the pod is still held by scheduling gate queue": {pod: podWith(noNode, gated)},
		"TimedOut: the pod waits for volume claim data":            {pod: podWith(noNode, withClaim)},
		"TimedOut: node node-1 has not begun":                      {pod: podWith(noStatus)},
		"TimedOut: node node-1 has not started container":          {pod: podWith(creating)},
		"TimedOut: init container first":                           {pod: podWith(creating, initIs(runs(0)))},
		"TimedOut: image registry.example/shop:v7 is still":        {podWith(creating), appEvent(1, "Pulling", "")},
		"TimedOut: the post-start hook":                            {podWith(creating, hooked), appEvent(1, "Pulled", "")},
		"ReadinessFailed: container shop-web is not ready":         {pod: podWith(probed, appIs(runs(0)))},
		"ReadinessFailed: container shop-web has not stayed":       {podWith(probed), appEvent(1, "Unhealthy", "Readiness probe failed")},
	} {
		if got := WaitingFor(tt.pod, []judge.Event{tt.event}); got == nil || !strings.HasPrefix(got.Error(), want) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if got := WaitingFor(podWith(), nil); got != nil {
		t.Errorf("a ready pod waits for %v", got)
	}
}

func TestAClaimsOwnErrorOutranksItsNotesOfWaiting(t *testing.T) {
	cause := unboundClaims([]string{"cache", "data"})
	failed := judge.Event{Type: corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: "no such class"}
	explained := ExplainClaim(cause, "data", []judge.Event{failed, {Reason: "ExternalProvisioning", Message: "waiting"}})
	if !explained || cause.Message != "the pod waits for volume claim data, which has no volume: no such class" {
		t.Errorf("got %v", cause)
	}
	if ExplainClaim(cause, "cache", []judge.Event{failed, {Reason: "ProvisioningSucceeded"}}) {
		t.Errorf("a claim that is bound by now gives %v", cause)
	}
}
