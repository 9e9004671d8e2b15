package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheNineStates(t *testing.T) {
	pending, making := inPhase(corev1.PodPending), appIs(waits("ContainerCreating", ""))
	for name, test := range map[string]struct {
		pod    *corev1.Pod
		state  State
		reason string
	}{
		"not yet scheduled":             {podWith(noStatus, func(pod *corev1.Pod) { pod.Spec.NodeName = "" }), Initializing, ""},
		"an init container runs":        {podWith(pending, making, initIs(runs(0))), Initializing, "PodInitializing"},
		"scheduled, with no status":     {podWith(noStatus), Creating, "ContainerCreating"},
		"its container is being made":   {podWith(pending, making), Creating, "ContainerCreating"},
		"running, with no conditions":   {podWith(func(pod *corev1.Pod) { pod.Status.Conditions = nil }), Starting, ""},
		"running, with no statuses":     {podWith(func(pod *corev1.Pod) { pod.Status.ContainerStatuses = nil }), Starting, ""},
		"Ready trails the container":    {podWith(appIs(runs(0))), Starting, ""},
		"a sidecar is not ready":        {podWith(sidecarIs(runs(0))), Starting, ""},
		"ready":                         {podWith(), Up, ""},
		"ready after an init container": {podWith(initIs(ran(0, 1, 0))), Up, ""},
		"deleted while ready":           {podWith(deleted(5, 30)), Terminating, ""},
		"deleted after it failed":       {podWith(inPhase(corev1.PodFailed), deleted(5, 30)), Terminating, ""},
		"succeeded":                     {podWith(oneOff, inPhase(corev1.PodSucceeded), appIs(ran(0, 1, 0))), Down, "Completed"},
		"gone":                          {nil, Destroyed, ""},
		"evicted":                       {podWith(inPhase(corev1.PodFailed), func(pod *corev1.Pod) { pod.Status.Reason = "Evicted" }), Crashed, "Evicted"},
		"phase Unknown":                 {podWith(inPhase(corev1.PodUnknown)), Error, "Unknown"},
		"waiting on a fault":            {podWith(pending, appIs(waits("ErrImagePull", ""))), Error, "ErrImagePull"},
		"exit 0 where it should run on": {podWith(appIs(ran(0, 1, 0))), Error, ""},
		"the app's fault comes first":   {podWith(appIs(waits("CrashLoopBackOff", "")), injected(waits("ErrImagePull", ""))), Error, "CrashLoopBackOff"},
	} {
		if got := StatusOf(test.pod); got.State != test.state || got.Reason != test.reason || got.Ready != (test.state == Up) {
			t.Errorf("%s: got %+v, want %s (%s)", name, got, test.state, test.reason)
		}
	}
}
