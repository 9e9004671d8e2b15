package manifest

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// addDrain has the app's container go on serving for a while after it is told to stop. The kubelet counts
// the hook against the pod's grace, or against that of a probe which kills the container, so each grows by as much.
func addDrain(pod *corev1.PodSpec, seconds int64) {
	if seconds == 0 {
		return
	}
	app := &pod.Containers[0]
	app.Lifecycle = cmp.Or(app.Lifecycle, &corev1.Lifecycle{})
	app.Lifecycle.PreStop = &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}
	*pod.TerminationGracePeriodSeconds += seconds
	for _, probe := range []*corev1.Probe{app.LivenessProbe, app.StartupProbe} {
		if probe != nil && probe.TerminationGracePeriodSeconds != nil {
			*probe.TerminationGracePeriodSeconds += seconds
		}
	}
}
