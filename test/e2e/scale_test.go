package e2e

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestScaleUpAndDownAndRestart(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	if job := app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 3})); job.Progress.Ready != 3 || len(app.Pods()) != 3 {
		t.Errorf("scaled up: %+v", job.Progress)
	}
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 1}))
	old := uids(app.Pods())
	if len(old) != 1 {
		t.Errorf("scaled down, yet %d pods are there", len(old))
	}
	app.Succeed(app.RestartType(client.Restart{AppType: "web"}))
	if now := uids(app.LivePods()); len(now) != 1 || slices.Equal(now, old) {
		t.Error("the pod was not replaced")
	}
}

func TestAnAbsentTypeCanOnlyBeScaledToNothing(t *testing.T) {
	app := newApp(t)
	app.Expect(app.Scale(client.Scaling{AppType: "web", Replicas: 1}), "NotFound", app.Name+"-web")
	app.Expect(app.RestartType(client.Restart{AppType: "web"}), "NotFound", app.Name+"-web")
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 0}))
}

func TestAFailedScaleOrRestartIsNotReverted(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	app.Limit("pods", "1")
	grace := client.Grace{Quota: new(int32(1))}
	app.Expect(app.Scale(client.Scaling{AppType: "web", Replicas: 2, Grace: grace}), "QuotaExceeded")
	job := app.Expect(app.RestartType(client.Restart{AppType: "web", Grace: grace}), "QuotaExceeded")
	if spec := app.Deployments()[0].Spec; *spec.Replicas != 2 || spec.Template.Annotations["podsvc.io/job"] != job.ID {
		t.Error("a change was reverted")
	}
}

func makePod(app *rig.App, name string, w client.Workload) {
	app.T.Helper()
	w.Name = name
	pod := rig.Must(app.Client.RenderWithResponse(app.T.Context(), app.Name, w))(app.T).JSON200.Pod
	rig.Must(app.Kube.CoreV1().Pods(app.Name).Create(app.T.Context(), &pod, metav1.CreateOptions{}))(app.T)
}

func TestWaitingForPodsThatOthersMake(t *testing.T) {
	app := newApp(t)
	labels := map[string]string{"type": "web", "version": "v1"}
	app.Expect(app.WaitFor(client.PodWait{For: "ready", Labels: labels, Timeout: 1}), "TimedOut", "0 of 1")

	job := app.Until(app.WaitFor(client.PodWait{For: "ready", Labels: labels}), "it waits", inStage("scheduling"))
	makePod(app, "theirs", app.Web(rig.Serve))
	app.Succeed(job)
	app.Expect(app.WaitFor(client.PodWait{For: "terminated", Labels: labels, Timeout: 1}), "TimedOut", "theirs")
	app.Succeed(app.WaitFor(client.PodWait{For: "terminated", Labels: labels, Desired: new(int32(1))}))

	job = app.WaitFor(client.PodWait{For: "terminated", Labels: labels, Timeout: 120})
	deletePod(app, "theirs")
	if app.Succeed(job); len(app.Pods()) > 0 {
		t.Error("the job succeeded, yet the pod is there")
	}
}

func TestAJobsLogStreamsToItsEnd(t *testing.T) {
	app := newApp(t)
	job := app.Deploy(app.Web(rig.Serve))
	streamed := string(rig.Must(app.Client.GetJobLogWithResponse(t.Context(), job.ID, &client.GetJobLogParams{Follow: true}))(t).Body)
	for line := range strings.Lines(app.LogText(app.Succeed(job))) {
		if strings.Count(streamed, " "+line) != 1 {
			t.Errorf("%q is not once in the stream:\n%s", line, streamed)
		}
	}
}
