package manifest

import (
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
)

func TestACronJobRunsItsReleaseOnceAtATime(t *testing.T) {
	r, err := spec.AllowAll.ReadRelease("shop", []byte(`{"image": "shop:v7", "version": "v7", "envs": {"PASSWORD": "hunter2"}, "labels": {"team": "a"},
		"healthcheck": {"livenessProbe": {"tcpSocket": {"port": 1}}}, "drain_seconds": 9,
		"processes": {"clock": {"schedule": "30 2 * * *", "time_zone": "Europe/Berlin", "run_timeout": 90, "args": ["tick"]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	cronJob := deis().CronJob(r.WithEnvs(r.Processes[0]))
	template := &cronJob.Spec.JobTemplate.Spec.Template
	const own = `"app": "shop", "type": "clock", "heritage": "deis"`
	wantJSON(t, `{`+own+`, "version": "v7", "team": "a"}`, template.Labels)
	wantJSON(t, `"Never"`, template.Spec.RestartPolicy)
	app := template.Spec.Containers[0]
	wantJSON(t, `[{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "shop-v7-env", "key": "password"}}}]`, app.Env)
	if app.Image != "shop:v7" || len(app.Args) != 1 || app.LivenessProbe != nil || app.Lifecycle != nil {
		t.Errorf("the container is %+v", app)
	}

	template.Reset()
	wantJSON(t, `{"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "shop-clock", "namespace": "shop", "labels": {`+own+`}}, "spec": {
		"schedule": "30 2 * * *", "timeZone": "Europe/Berlin", "concurrencyPolicy": "Forbid", "successfulJobsHistoryLimit": 1, "failedJobsHistoryLimit": 1,
		"jobTemplate": {"metadata": {"labels": {`+own+`, "version": "v7"}}, "spec": {"backoffLimit": 0, "activeDeadlineSeconds": 90}}}}`, cronJob)
}
