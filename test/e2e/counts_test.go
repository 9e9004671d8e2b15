package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// countedApp has a podsvc of its own, which has run a first job. calls gives its API calls since it was last asked.
func countedApp(t *testing.T, flags ...string) (app *rig.App, calls func() []rig.Call) {
	app, proxy := newApp(t), lab.NewProxy(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), append(flags, "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name)...)
	app.Succeed(app.WaitFor(client.PodWait{For: "terminated"}))
	return app, proxy.Count(app.State)
}

func TestAHealthyDeployTakesAtMostTwelveCalls(t *testing.T) {
	app, calls := countedApp(t)
	for _, version := range []string{"v1", "v2"} {
		w := app.Web(rig.Serve)
		w.Version, w.Envs = version, map[string]string{"A": "b"}
		w.Healthcheck.ReadinessProbe = &client.Probe{Exec: &client.ExecProbe{Command: []string{"true"}}, PeriodSeconds: 1, TimeoutSeconds: 60}
		job := app.Started(app.Client.Deploy(t.Context(), app.Name, &client.DeployParams{Wait: 300}, w)) //nolint:bodyclose // Started closes it.
		if made := calls(); job.Status != client.JobStatusSucceeded || len(made) > 12 || len(made) < 4 {
			t.Errorf("%s is %s after %d calls: %v", version, job.Status, len(made), made)
		}
	}
}

func TestOpenJobsAreReadAndTakenOverWithNoCallForEach(t *testing.T) {
	app, calls := countedApp(t)
	var open []client.Job
	for n := range 20 {
		open = append(open, app.WaitFor(client.PodWait{For: "ready", Labels: map[string]string{"version": fmt.Sprint(n)}, Timeout: 3600}))
	}
	for _, job := range open {
		app.Until(job, "it waits", inStage("scheduling"))
	}
	calls()
	for _, job := range open {
		app.Job(job)
		app.JobLog(job, 0)
	}
	if made := calls(); len(made) > 0 {
		t.Errorf("reading took %v", made)
	}

	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	// A new job's progress is stored after any that the takeover has caused.
	rig.Eventually(t, "podsvc leads", app.Leads)
	app.Until(app.WaitFor(client.PodWait{For: "ready"}), "it waits", inStage("scheduling"))
	made, writes := calls(), 0
	for _, call := range made {
		if call.Name == "PUT records" {
			writes++
		}
	}
	if len(made) >= len(open) || writes != 1 {
		t.Errorf("taking over %d jobs and starting one took %v", len(open), made)
	}
}

func TestProfilesAreServedOnTheirOwnPortOnly(t *testing.T) {
	address := rig.Must(rig.FreeAddress())(t)
	app, _ := countedApp(t, "--pprof-listen", address)
	for url, want := range map[string]int{"http://" + address: http.StatusOK, app.URL: http.StatusNotFound} {
		if status, _, err := (&rig.Podsvc{URL: url}).Fetch(t.Context(), "/debug/pprof/heap"); status != want {
			t.Errorf("%s: got %d and %v, want %d", url, status, err, want)
		}
	}
}
