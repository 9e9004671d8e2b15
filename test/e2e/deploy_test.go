package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestDeployPollReadAndTerminate(t *testing.T) {
	app := realApp(t)
	w := app.Web(`echo "greeting=$GREETING"; ` + rig.Serve)
	w.Replicas, w.Envs = new(int32(2)), map[string]string{"GREETING": "héllo wörld"}
	job := app.Succeed(app.Deploy(w))
	if job.Progress.Ready != 2 || job.Timings["starting"] <= 0 || job.Deadline.IsZero() || job.FinishedAt.Before(job.StartedAt) {
		t.Errorf("the finished job: %+v", job)
	}

	pods := rig.Must(app.Client.ListPodsWithResponse(t.Context(), app.Name, &client.ListPodsParams{AppType: "web"}))(t).JSON200.Items
	if len(pods) != 2 || pods[0].State != client.PodStateUp || pods[1].State != client.PodStateUp || pods[0].IP == "" {
		t.Fatalf("the pods: %+v", pods)
	}
	if log := rig.Must(app.Client.GetPodLogWithResponse(t.Context(), app.Name, pods[0].Name, nil))(t); string(log.Body) != "greeting=héllo wörld\n" {
		t.Errorf("the pod's log: %q", log.Body)
	}
	events := rig.Must(app.Client.ListPodEventsWithResponse(t.Context(), app.Name, pods[0].Name))(t).JSON200.Items
	if len(events) < 2 || events[0].Reason != "Scheduled" {
		t.Errorf("the pod's events: %+v", events)
	}

	log := app.JobLog(job, 0)
	first, last := log.Items[0].Message, log.Items[len(log.Items)-1].Message
	if !log.Done || !strings.HasPrefix(first, "waiting up to 120s for 2 pods") || last != "succeeded: 2 of 2 pods ready" {
		t.Errorf("the job's log:\n%s", app.LogText(job))
	}
	if diff := cmp.Diff(log.Items[1:], app.JobLog(job, 1).Items); diff != "" {
		t.Errorf("the log after its first line: %s", diff)
	}
	if shown := string(rig.Must(json.Marshal([]any{job, log, pods}))(t)) + app.Log(); strings.Contains(shown, "wörld") {
		t.Error("an env value is in an answer or in podsvc's log")
	}

	app.Succeed(app.Terminate(client.Termination{AppType: "web"}))
	if len(app.Pods())+len(app.Deployments()) > 0 || len(app.Secrets()) != 1 {
		t.Errorf("want only the env Secret left; have %d pods, %d Deployments, %d Secrets", len(app.Pods()), len(app.Deployments()), len(app.Secrets()))
	}
	if count := rig.Must(app.Metric("podsvc_job_duration_seconds_count", `kind="terminate"`))(t); count == 0 {
		t.Error("the termination is not in the metrics")
	}
}

func TestANewReleaseReplacesTheOldAndKeepsTheCount(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Replicas = new(int32(2))
	app.Succeed(app.Deploy(w))
	w.Version, w.Replicas = "v2", nil
	job := app.Succeed(app.Deploy(w))
	if pods := app.LivePods(); len(pods) != 2 || pods[0].Labels["version"] != "v2" || pods[1].Labels["version"] != "v2" {
		t.Errorf("%d pods are in service, or not all of v2", len(pods))
	}
	if log := app.LogText(job); !strings.Contains(log, "up to 240s") || !strings.Contains(log, "each of 2 batches") {
		t.Errorf("the deadline is not that of two batches:\n%s", log)
	}
}

func TestOneCallCanWaitForTheVerdict(t *testing.T) {
	app := newApp(t)
	response := rig.Must(app.Client.DeployWithResponse(t.Context(), app.Name, &client.DeployParams{Prefer: "wait=120"}, app.Web(rig.Serve)))(t)
	if job := response.JSON202; job == nil || job.Status != client.JobStatusSucceeded || !strings.HasSuffix(response.HTTPResponse.Header.Get("Location"), job.ID) {
		t.Errorf("%d %s", response.StatusCode(), response.Body)
	}
}

func TestJobsOnOneTypeTakeTurns(t *testing.T) {
	app := newApp(t)
	var jobs []client.Job
	for _, version := range []string{"v1", "v2", "v3"} {
		w := app.Web(rig.Serve)
		w.Version = version
		jobs = append(jobs, app.Deploy(w))
	}
	for i := range jobs {
		if jobs[i] = app.Succeed(jobs[i]); i > 0 && jobs[i].StartedAt.Before(jobs[i-1].FinishedAt) {
			t.Errorf("job %d began before the one ahead had ended", i)
		}
	}
	if version := app.Deployments()[0].Spec.Template.Labels["version"]; version != "v3" {
		t.Errorf("the Deployment is at %s", version)
	}

	var listed []string
	params := client.ListJobsParams{Namespace: app.Name, Limit: 2}
	for more := true; more; more = params.Cursor != "" {
		page := rig.Must(app.Client.ListJobsWithResponse(t.Context(), &params))(t).JSON200
		for _, job := range page.Items {
			listed = append(listed, job.Version)
		}
		params.Cursor = page.NextCursor
	}
	if !slices.Equal(listed, []string{"v3", "v2", "v1"}) {
		t.Errorf("the job list: %v", listed)
	}
}

func TestARefusedRequestChangesNothing(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Replicas, w.Memory, w.Envs = new(int32(-1)), "lots", map[string]string{"A": "b"}
	problem := rig.Must(app.Client.DeployWithResponse(t.Context(), app.Name, nil, w))(t).ApplicationProblemJSON422
	if problem == nil || len(problem.Errors) != 2 {
		t.Errorf("want both wrong fields named, got %+v", problem)
	}
	jobs := rig.Must(app.Client.ListJobsWithResponse(t.Context(), &client.ListJobsParams{Namespace: app.Name}))(t).JSON200.Items
	if len(jobs)+len(app.Deployments())+len(app.Secrets()) > 0 {
		t.Error("a job, a Deployment or a Secret was made")
	}
	for _, namespace := range []string{"kube-system", app.State} {
		if response := rig.Must(app.Client.DeployWithResponse(t.Context(), namespace, nil, app.Web(rig.Serve)))(t); response.StatusCode() != http.StatusForbidden {
			t.Errorf("a deploy to %s: %d", namespace, response.StatusCode())
		}
	}
}
