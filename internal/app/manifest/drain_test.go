package manifest

import "testing"

func TestOnlyADeploymentDrainsAndItsAppKeepsEachGrace(t *testing.T) {
	pod, deployment := deis().Render(workload(t, `"drain_seconds": 7, "lifecycle_post_start": "warm", "healthcheck": {
		"livenessProbe": {"tcpSocket": {"port": 80}, "terminationGracePeriodSeconds": 2}, "startupProbe": {"tcpSocket": {"port": 80}}}`))
	const postStart = `"postStart": {"exec": {"command": ["/bin/bash", "-c", "warm"]}}`

	drained := deployment.Spec.Template.Spec
	app := drained.Containers[0]
	wantJSON(t, `{`+postStart+`, "preStop": {"sleep": {"seconds": 7}}}`, app.Lifecycle)
	wantJSON(t, `[37, 9, null]`, []*int64{
		drained.TerminationGracePeriodSeconds, app.LivenessProbe.TerminationGracePeriodSeconds, app.StartupProbe.TerminationGracePeriodSeconds,
	})

	app = pod.Spec.Containers[0]
	wantJSON(t, `{`+postStart+`}`, app.Lifecycle)
	wantJSON(t, `[30, 2]`, []*int64{pod.Spec.TerminationGracePeriodSeconds, app.LivenessProbe.TerminationGracePeriodSeconds})
}

// Kubernetes 1.30 refuses a sleep of 0.
func TestADrainOfZeroIsNoHook(t *testing.T) {
	wantJSON(t, `null`, deis().Deployment(workload(t, `"routable": true, "drain_seconds": 0`)).Spec.Template.Spec.Containers[0].Lifecycle)
}

func TestARunFromATypeThatDrainsDoesNot(t *testing.T) {
	template := templateOf(t, `, "routable": true`)
	pod := runFrom(t, template, "")
	wantJSON(t, `[35, 30]`, []*int64{template.Spec.TerminationGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds})
	wantJSON(t, `null`, pod.Spec.Containers[0].Lifecycle)
}
