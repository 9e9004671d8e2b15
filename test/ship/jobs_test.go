//go:build ship

package ship

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestTheChartsRightsSufficeForEveryJob(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ClusterRole", "Roles"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newRelease(t).restricted()
			values := "shutdownDelaySeconds=0"
			if mode == "Roles" {
				values += ",namespaces={" + r.app + "}"
			}
			// The replicas start only if they can read this file. No process has its type.
			metrics := `canaryMetrics={"url": "http://127.0.0.1:9090", "metrics": [{"name": "up", "query": "up", "min": 1, "types": ["clock"]}]}`
			token := r.controllerToken()
			contains(t, r.install("--set", values, "--set-json", metrics), "https://podsvc."+r.namespace+".svc:8080", r.state)
			app := r.connect(token)

			changeDeployment(t, app)
			useSinglePods(t, app)
			removeApp(t, app)
			app.Succeed(app.Release(app.WholeApp("v3")))
			app.Expect(app.Release(app.HopelessApp("v4")), "Unschedulable")
			app.Succeed(app.RollBack(client.Rollback{To: "v3", WatchSeconds: 1}))
			contains(t, strings.Join(app.History(), ","), "v3")
			useConfig(t, app)
			useCanaries(app)
			r.failUnderServingTag(app)
			removeApp(t, app)
			useSchedules(t, app)

			// Without the right to watch, podsvc would get by on lists and only log it.
			logs := r.logs()
			if contains(t, logs, `"msg":"leading"`); strings.Contains(logs, "forbidden") {
				t.Error("the API server refused podsvc something")
			}

			if len(r.records()) == 0 {
				t.Fatalf("namespace %s has no job records", r.state)
			}
			r.upgrade("--set", "replicaCount=1,extraArgs={--job-ttl=1s}")
			rig.Eventually(t, "the jobs have expired", func() bool { return len(r.records()) == 0 })
		})
	}
}

// useConfig makes podsvc create the config, update it and read it, and look for an autoscaler in a plan.
func useConfig(t *testing.T, app *rig.App) {
	for _, version := range []string{"old", "new"} {
		change := rig.Setting("PASSWORD", version)
		change.Version = version
		app.Succeed(app.ChangeConfig(change))
	}
	contains(t, strings.Join(app.Diff("new").Variables.Changed, ","), "PASSWORD")
	contains(t, string(rig.Must(app.Client.GetConfigWithResponse(t.Context(), app.Name))(t).Body), "PASSWORD")
	if plan := app.Plan(client.Release{Base: "current", Replicas: new(int32(2))}); len(plan.Problems) > 0 || len(plan.Processes[0].Changes) != 1 {
		t.Errorf("the plan is %+v", plan)
	}
}

// useCanaries makes podsvc take one canary back, and go on from another.
func useCanaries(app *rig.App) {
	release := func(version, verify string) client.Job {
		r := app.WholeApp(version)
		r.Canary, r.VerifyCommand = &client.Canary{Seconds: new(int32(1))}, client.Process{Command: []string{"sh", "-c", verify}}
		return app.Release(r)
	}
	app.Expect(release("v5", "exit 3"), "NonZeroExit")
	app.Succeed(release("v6", `test -n "$PODSVC_NEW_WEB"`))
}

// useSchedules makes podsvc read, create, update and delete a CronJob. The status shows what only its lists and watches of CronJobs and Jobs can tell it.
func useSchedules(t *testing.T, app *rig.App) {
	for _, version := range []string{"v7", "v8"} {
		r := app.ScheduledApp(version, "report")
		r.Args = []string{"echo no printer; sleep 1; exit 3"}
		app.Succeed(app.Release(r))
	}
	app.StartScheduledRun("report")
	process := app.AwaitFailedRun()
	contains(t, process.Version+" "+process.Problem.LogTail, "v8", "no printer")
	if removeApp(t, app); len(app.CronJobs()) > 0 {
		t.Errorf("%q are left", app.Schedules())
	}
}

// failUnderServingTag makes podsvc pin a ReplicaSet.
func (r *release) failUnderServingTag(app *rig.App) {
	w := app.Web("! grep -q bad /build || exit 3; " + rig.Serve)
	w.Image, w.MaxRestarts = cluster.Registry+"/"+app.Name+":latest", new(int32(0))
	deploy := func(build string) client.Job {
		image := cluster.Image{Busybox: true, Files: map[string]cluster.File{"build": {Data: []byte(build)}}}
		if err := r.Push(r.t.Context(), app.Name+":latest", image); err != nil {
			r.t.Fatal(err)
		}
		w.Version = build
		return app.Deploy(w)
	}
	app.Succeed(deploy("good"))
	contains(r.t, app.LogText(app.Expect(deploy("bad"), "CrashLoop")), "is now pinned by its digest")
}

func removeApp(t *testing.T, app *rig.App) {
	app.Succeed(app.Terminate(client.Termination{All: true}))
	if pods, deployments := app.Pods(), app.Deployments(); len(pods)+len(deployments) > 0 {
		t.Errorf("%d pods and %d Deployments are left", len(pods), len(deployments))
	}
	rig.Eventually(t, "the env Secrets are gone", func() bool { return len(app.Secrets()) == 0 })
}

func changeDeployment(t *testing.T, app *rig.App) {
	w := app.Web(rig.Serve)
	w.Envs = map[string]string{"MODE": "one"}
	app.Succeed(app.Deploy(w))

	// This one looks for an autoscaler, and adds to the Secret.
	w.Replicas, w.Envs["MORE"] = new(int32(2)), "two"
	app.Succeed(app.Deploy(w))
	if got := len(app.LivePods()); got != 2 {
		t.Errorf("want 2 pods, got %d", got)
	}

	w.Envs["MODE"] = "changed"
	app.Expect(app.Deploy(w), "ReleaseConflict", "MODE")

	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 1}))
	app.Expect(app.Scale(client.Scaling{AppType: "absent", Replicas: 1}), "NotFound")
	app.Succeed(app.RestartType(client.Restart{AppType: "web"}))
	app.Succeed(app.WaitFor(client.PodWait{For: "ready", Labels: map[string]string{"type": "web"}, Desired: new(int32(1))}))

	// The first is rolled back; the second has nothing to go back to, and is removed.
	for _, appType := range []string{"web", "worker"} {
		crash := app.Script("echo no database; sleep 1; exit 3")
		crash.Version, crash.AppType, crash.MaxRestarts = "v2", appType, new(int32(0))
		job := app.Expect(app.Deploy(crash), "CrashLoop")
		if contains(t, job.Error.LogTail, "no database"); len(job.Error.Events) == 0 || !job.Result.RolledBack {
			t.Errorf("%s: want events and a rollback, got %+v and %+v", appType, job.Error, job.Result)
		}
	}
}

func useSinglePods(t *testing.T, app *rig.App) {
	run := app.Script("echo $GREETING; sleep 1")
	run.AppType, run.Envs = "", map[string]string{"GREETING": "hello"}
	contains(t, app.Output(app.Succeed(app.Run(run))), "hello")

	filter := app.Script("tr a-z A-Z; sleep 1")
	filter.AppType, filter.Stdin = "", true
	job := app.Run(filter)
	sent := rig.Must(app.Client.SendJobInputWithBodyWithResponse(t.Context(), job.ID, "application/octet-stream", strings.NewReader("piped\n")))(t)
	if sent.StatusCode() >= http.StatusMultipleChoices {
		t.Fatalf("the input got %s: %s", sent.Status(), sent.Body)
	}
	contains(t, app.Output(app.Succeed(job)), "PIPED")

	console := app.Script("read name; echo hello $name; sleep 1")
	console.AppType, console.Tty = "", true
	job = app.Run(console)
	var screen strings.Builder
	if err := (&client.Retrier{API: app.Client}).Attach(t.Context(), job.ID, client.Terminal{Keys: strings.NewReader("you\r"), Screen: &screen}); err != nil {
		t.Fatal(err)
	}
	contains(t, screen.String(), "hello you")
	app.Succeed(job)

	bare := app.Web("echo serving; " + rig.Serve)
	bare.Name, bare.AppType = "bare", "console"
	app.Succeed(app.Create(bare))

	ctx := t.Context()
	contains(t, string(rig.Must(app.Client.GetPodLogWithResponse(ctx, app.Name, "bare", nil))(t).Body), "serving")
	contains(t, string(rig.Must(app.Client.ListPodEventsWithResponse(ctx, app.Name, "bare"))(t).Body), "Scheduled")
	contains(t, string(rig.Must(app.Client.ListPodsWithResponse(ctx, app.Name, &client.ListPodsParams{Raw: true}))(t).Body),
		fmt.Sprintf("%q", bare.Name), "containerStatuses")
	app.Succeed(app.DeletePod("bare", client.DeletePodParams{}))
}
