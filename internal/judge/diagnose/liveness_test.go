package diagnose

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestAContainerThatAProbeKillsRunsOnForItsWholeDrain(t *testing.T) {
	for _, tt := range []struct{ drain, grace, want int64 }{{0, 30, 30}, {5, 35, 35}, {0, 600, 120}, {300, 330, 330}, {300, 900, 420}} {
		pod := podWith()
		pod.Spec.TerminationGracePeriodSeconds = &tt.grace
		app := &pod.Spec.Containers[0]
		app.LivenessProbe, app.Lifecycle = &corev1.Probe{}, &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: tt.drain}}}
		if got := LivenessProbes(pod, nil, at(1))[0].StopTime - probeSlack; got != time.Duration(tt.want)*time.Second {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
