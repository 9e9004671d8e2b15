package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestAnyReplicaExplainsAnAppThatWentBadLater(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	app.Succeed(app.Deploy(app.Web("(sleep 8; echo giving up; rm /tmp/index.html) & " + rig.Serve)))
	stopped := app.Script(rig.Idle)
	stopped.AppType, stopped.Replicas = "worker", new(int32(0))
	app.Succeed(app.Deploy(stopped))

	leader := app.Podsvc
	app.Podsvc = lab.Serve(t, app.State, "--namespaces", app.Name)
	var status *client.AppStatus
	rig.Eventually(t, "the probe is quoted", func() bool {
		status = rig.Must(app.Client.GetStatusWithResponse(t.Context(), app.Name))(t).JSON200
		return status.Processes[0].Problem != nil && strings.Contains(status.Processes[0].Problem.Message, "404")
	})
	problem := status.Processes[0].Problem
	if status.Health != client.HealthDown || status.Processes[1].Health != client.HealthStopped || problem.Reason != "ReadinessFailed" ||
		!strings.Contains(problem.LogTail, "giving up") || len(problem.Events) == 0 {
		t.Errorf("the status is %+v, with %+v", status, problem)
	}
	if pod := rig.Must(app.Client.GetPodWithResponse(t.Context(), app.Name, problem.Pod, nil))(t).JSON200; pod.Problem == nil || pod.Problem.Reason != problem.Reason {
		t.Errorf("the pod is %+v", pod)
	}
	rig.Eventually(t, "the leader alone counts it", func() bool {
		return rig.Must(leader.Metric("podsvc_processes", `"down"`))(t) == 1 && rig.Must(app.Metric("podsvc_processes"))(t) == 0
	})
	if misspelt := rig.Must(shared.Client.GetStatusWithResponse(t.Context(), "misspelt"))(t); misspelt.StatusCode() != http.StatusNotFound {
		t.Errorf("a misspelt app gives %s", misspelt.Body)
	}
}

// follow returns the lines of an answer that does not end.
func follow(app *rig.App, path string) *bufio.Scanner {
	ctx, cancel := context.WithTimeout(app.T.Context(), rig.WaitLimit)
	app.T.Cleanup(cancel)
	response := rig.Must(http.DefaultClient.Do(rig.Must(http.NewRequestWithContext(ctx, http.MethodGet, app.URL+path, nil))(app.T)))(app.T) //nolint:bodyclose // The context ends it.
	return bufio.NewScanner(response.Body)
}

func TestAnAppsLogTakesInNewPodsAndRestarts(t *testing.T) {
	app := realApp(t)
	lines := follow(app, "/v1/namespaces/"+app.Name+"/logs?follow=true&tail=0")
	// The first run leaves a file in memory that the pod's containers share.
	w := app.Script("if [ -e /dev/shm/again ]; then echo second; " + rig.Idle + "; fi; touch /dev/shm/again; echo first; sleep 2")
	w.Replicas = new(int32(2))
	job := app.Deploy(w)
	seen := map[string][]string{}
	for count := 0; count < 4 && lines.Scan(); count++ {
		pod, text, _ := strings.Cut(lines.Text(), " ")
		seen[pod] = append(seen[pod], text)
	}
	app.Succeed(job)
	for _, pod := range app.Pods() {
		if !slices.Equal(seen[pod.Name], []string{"first", "second"}) {
			t.Errorf("of pod %s, the log has %q", pod.Name, seen)
		}
	}

	log := rig.Must(app.Client.GetAppLogWithResponse(t.Context(), app.Name, &client.GetAppLogParams{Timestamps: true}))(t).Body
	var pod, earlier, later, text string
	if _, err := fmt.Sscan(string(log), &pod, &earlier, &text, &pod, &later, &text); err != nil || earlier > later || text != "second" {
		t.Errorf("the whole log is %q", log)
	}
}

func TestTheClientsWatchMissesNoEndAcrossARestart(t *testing.T) {
	app := newApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	ctx, cancel := context.WithTimeout(t.Context(), rig.WaitLimit)
	defer cancel()
	first, missed := app.WaitFor(client.PodWait{For: "ready", Timeout: 600}), client.Job{}
	for job, err := range rig.Must(client.NewClientWithResponses(app.URL))(t).WatchJobs(ctx, nil) {
		switch {
		case err != nil:
			t.Fatal(err)
		case job.ID == first.ID && missed.ID == "":
			if err := app.Restart(); err != nil {
				t.Fatal(err)
			}
			missed = app.Succeed(app.Terminate(client.Termination{AppType: "absent"}))
		case job.ID == missed.ID && job.Status == client.JobStatusSucceeded:
			return
		}
	}
}
