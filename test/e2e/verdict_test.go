package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func enforceRestricted(app *rig.App) {
	patch := []byte(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	rig.Must(app.Kube.CoreV1().Namespaces().Patch(app.T.Context(), app.Name, types.MergePatchType, patch, metav1.PatchOptions{}))(app.T)
}

func blockedBy(reason string) func(client.Job) bool {
	return func(job client.Job) bool {
		return job.Progress.BlockedBy != nil && job.Progress.BlockedBy.Reason == reason
	}
}

func TestAHopelessStartFailsBeforeItsDeadlineWithTheCause(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		reason, says string
		arrange      func(*rig.App, *client.Workload)
	}{
		{"ImageNotFound", "busybox:nope", func(_ *rig.App, w *client.Workload) { w.Image = cluster.Registry + "/busybox:nope" }},
		{"ImagePullDenied", "401", func(_ *rig.App, w *client.Workload) { w.Image = cluster.PrivateRegistry + "/private:1" }},
		{"ImagePullFailed", "refused", func(_ *rig.App, w *client.Workload) { w.Image = cluster.AbsentRegistry + "/busybox:1" }},
		{"StartFailed", "/no/such", func(_ *rig.App, w *client.Workload) { w.Command = []string{"/no/such"} }},
		{"StartFailed", "line endings", func(app *rig.App, w *client.Workload) {
			script := cluster.File{Data: []byte("#!/bin/sh\r\nsleep 999\r\n"), Mode: 0o755}
			if err := lab.Push(app.T.Context(), "crlf:1", cluster.Image{Busybox: true, Files: map[string]cluster.File{"start": script}}); err != nil {
				app.T.Fatal(err)
			}
			w.Image, w.Command, w.MaxRestarts = cluster.Registry+"/crlf:1", []string{"/start"}, new(int32(100))
		}},
		{"CrashLoop", "no database", func(_ *rig.App, w *client.Workload) { w.Args[0] = "echo no database; exit 3" }},
		{"OOMKilled", "24Mi", func(_ *rig.App, w *client.Workload) { w.Args[0], w.Memory = "sleep 1; exec tail /dev/zero", "24M" }},
		{"LivenessFailed", "404", func(_ *rig.App, w *client.Workload) {
			w.Healthcheck = client.Healthcheck{ReadinessProbe: rig.Probe("/no"), LivenessProbe: rig.Probe("/no")}
		}},
		{"StartupFailed", "404", func(_ *rig.App, w *client.Workload) { w.Healthcheck.StartupProbe = rig.Probe("/no") }},
		{"HookFailed", "post-start", func(_ *rig.App, w *client.Workload) { w.LifecyclePostStart = map[string]string{"web": "exit 1"} }},
		{"Unschedulable", "Insufficient cpu", func(_ *rig.App, w *client.Workload) { w.CPU = "1000" }},
		{"MountFailed", "objectstorage-keyfile", func(_ *rig.App, w *client.Workload) { w.BuildType = "buildpack" }},
		{"QuotaExceeded", "pods=0", func(app *rig.App, _ *client.Workload) { app.Limit("pods", "0") }},
		{"Rejected", "restricted", func(app *rig.App, _ *client.Workload) { enforceRestricted(app) }},
	} {
		t.Run(tt.reason, func(t *testing.T) {
			lab.RequireOwnCluster(t)
			app := realApp(t)
			w := app.Web(rig.Serve)
			w.MaxRestarts, w.DeployTimeout = new(int32(1)), 3600
			w.Grace = client.Grace{ImagePull: new(int32(2)), Unschedulable: new(int32(2)), Config: new(int32(2)), Quota: new(int32(2))}
			tt.arrange(app, &w)
			bare := w
			bare.Name = "bare"
			deploy, create := app.Deploy(w), app.Create(bare)

			app.Expect(create, tt.reason, tt.says)
			if job := app.Expect(deploy, tt.reason, tt.says); job.Error.Hint == "" || !job.Result.RolledBack || len(app.Deployments()) > 0 {
				t.Errorf("want a hint, and the first deploy removed: %+v %+v", job.Error, job.Result)
			}
		})
	}
}

func TestARestrictedAppNeedsAUser(t *testing.T) {
	app := realApp(t)
	enforceRestricted(app)
	w := app.Web(rig.Serve)
	w.Restricted = true
	app.Expect(app.Deploy(w), "StartFailed", "run_as_user")
	w.RunAsUser = new(int64(1000))
	app.Succeed(app.Deploy(w))
}

func TestAnAbsentNamespaceIsNamed(t *testing.T) {
	app := newApp(t)
	app.Name = "nowhere"
	w := app.Web(rig.Serve)
	app.Expect(app.Deploy(w), "NamespaceNotFound", "nowhere")
	app.Expect(app.Run(w), "NamespaceNotFound", "nowhere")
	app.Expect(app.RestartType(client.Restart{AppType: "web"}), "NamespaceNotFound", "nowhere")
	w.Envs = map[string]string{"A": "b"}
	app.Expect(app.Deploy(w), "NamespaceNotFound", "nowhere")
}
