package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func patchDeployment(app *rig.App, patch string) {
	app.T.Helper()
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Patch(app.T.Context(), app.Name+"-web", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(app.T)
}

func TestABadReleaseIsRolledBackWhileTheOldOneServes(t *testing.T) {
	app := realApp(t)
	good := app.Web(rig.Serve)
	good.Replicas, good.ReleaseSummary = new(int32(2)), "good"
	app.Succeed(app.Deploy(good))
	pods, before := uids(app.Pods()), app.Deployments()[0]

	bad := app.Web("echo bad release; exit 9")
	bad.Version, bad.Replicas, bad.MaxRestarts = "v2", new(int32(3)), new(int32(0))
	job := app.Expect(app.Deploy(bad), "CrashLoop", "bad release")
	if !job.Result.RolledBack || *job.Error.ExitCode != 9 || len(job.Error.Events) == 0 || job.Stage == "rolling_back" {
		t.Errorf("%s %+v %+v", job.Stage, job.Result, job.Error)
	}
	after := app.Deployments()[0]
	if diff := cmp.Diff(before.Spec, after.Spec); diff != "" || after.Annotations["kubernetes.io/change-cause"] != "good" {
		t.Errorf("the Deployment is not as it was: %s %v", diff, after.Annotations)
	}
	if !slices.Equal(uids(app.LivePods()), pods) {
		t.Error("the pods in service are not the old release's own")
	}
}

func TestAFixIsNotBlamedForTheCrashBeforeIt(t *testing.T) {
	app := realApp(t)
	bad := app.Web("exit 1")
	bad.Rollback, bad.MaxRestarts = new(false), new(int32(0))
	if job := app.Expect(app.Deploy(bad), "CrashLoop"); job.Result.RolledBack || len(app.Deployments()) != 1 {
		t.Error("it was rolled back against the request")
	}
	fix := app.Web("sleep 2; " + rig.Serve)
	fix.MaxRestarts = new(int32(0))
	app.Succeed(app.Deploy(fix))
}

func TestCancelAndSupersede(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	pods := uids(app.Pods())

	running := app.Until(app.Deploy(app.Stalled("v2")), "it is blocked", blockedBy("Unschedulable"))
	queued := app.Deploy(app.Stalled("v3"))
	if queued.Status != client.JobStatusQueued || queued.Progress.WaitingFor != running.ID {
		t.Errorf("the second job: %+v", queued)
	}
	if job := app.Expect(app.Cancel(queued), "canceled"); job.Stage != "queued" || job.Result.RolledBack {
		t.Errorf("the job canceled in the queue: %+v", job)
	}
	if job := app.Expect(app.Cancel(running), "canceled"); !job.Result.RolledBack || !slices.Equal(uids(app.LivePods()), pods) {
		t.Errorf("the job canceled while it ran: %+v", job)
	}
	if again := rig.Must(app.Client.CancelJobWithResponse(t.Context(), running.ID, nil))(t); again.StatusCode() != http.StatusConflict {
		t.Errorf("canceling a finished job: %d", again.StatusCode())
	}

	ahead := []client.Job{app.Deploy(app.Stalled("v4")), app.Scale(client.Scaling{AppType: "web", Replicas: 9})}
	w := app.Web(rig.Serve)
	w.Version, w.Supersede = "v5", true
	app.Succeed(app.Deploy(w))
	for _, job := range ahead {
		app.Expect(job, "canceled")
	}
	if pods := app.LivePods(); len(pods) != 1 || pods[0].Labels["version"] != "v5" {
		t.Errorf("want one pod of v5, have %d pods", len(pods))
	}
}

func TestSomeoneElsesChangeInterruptsAndStays(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	job := app.Until(app.Deploy(app.Stalled("v2")), "it is blocked", blockedBy("Unschedulable"))
	patchDeployment(app, `{"spec":{"template":{"spec":{"nodeSelector":{"pool":"theirs"}}}}}`)
	if job = app.Expect(job, "Interrupted", "template"); job.Result.RolledBack || app.Deployments()[0].Spec.Template.Spec.NodeSelector["pool"] != "theirs" {
		t.Error("their change was undone")
	}

	job = app.Until(app.Deploy(app.Stalled("v3")), "it is blocked", blockedBy("Unschedulable"))
	if err := app.Kube.AppsV1().Deployments(app.Name).Delete(t.Context(), app.Name+"-web", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	app.Expect(job, "Interrupted", "removed")
}

func TestALiveReleasesEnvIsNotOverwritten(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Envs = map[string]string{"MODE": "first-value"}
	app.Succeed(app.Deploy(w))
	w.AppType, w.Envs = "worker", map[string]string{"MODE": "second-value", "MORE": "x"}
	job := app.Expect(app.Deploy(w), "ReleaseConflict", "MODE")
	if data := app.Secrets()[0].Data; string(data["mode"]) != "first-value" || len(data) != 1 || strings.Contains(string(rig.Must(json.Marshal(job))(t)), "-value") {
		t.Errorf("the Secret has changed, or the job shows a value: %q", data)
	}

	app.Succeed(app.Terminate(client.Termination{AppType: "web"}))
	app.Succeed(app.Deploy(w))
	if value := app.Secrets()[0].Data["mode"]; string(value) != "second-value" {
		t.Errorf("a value that nothing uses was kept: %s", value)
	}
}
