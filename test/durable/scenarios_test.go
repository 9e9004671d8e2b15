package durable

import (
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// scenario is one job and the scene that it finds.
type scenario struct {
	name, outcome string
	// prepare sets the scene, and returns the request.
	prepare func(*rig.App) rig.Request
	// cancelWhen, if set, has the job canceled once it holds.
	cancelWhen func(client.Job) bool
	// needsNode marks a scenario that simulated nodes cannot play.
	needsNode bool
	// history is what the app's history must hold afterwards. All its types must then be on the first of those versions.
	history []string
	// types is for an app with schedules, in place of history.
	types *typesAfter
	// keepsOldPods means that every pod which was there before must still be.
	keepsOldPods bool
	// changesNothing marks a job that need not write in the app's namespace.
	changesNothing bool
	// password is what the config, the current release and each pod must have as PASSWORD afterwards, unless it is "".
	password string
}

// quick is a release that is ready as soon as it runs.
func quick(app *rig.App, version string) client.Workload {
	w := app.Script(rig.Idle)
	w.Version, w.MinReadySeconds, w.Envs = version, new(int32(0)), map[string]string{"RELEASE": version}
	return w
}

func hopeless(app *rig.App, version string) client.Workload {
	w := app.Stalled(version)
	w.Grace.Unschedulable, w.Envs = new(int32(1)), map[string]string{"RELEASE": version}
	return w
}

func named(w client.Workload) client.Workload {
	w.Name = "one"
	return w
}

func post(path string, body any) rig.Request { return rig.Request{Path: path, Body: body} }

// overV1 deploys v1 before it asks for the request.
func overV1(request func(*rig.App) rig.Request) func(*rig.App) rig.Request {
	return func(app *rig.App) rig.Request {
		app.Succeed(app.Deploy(quick(app, "v1")))
		return request(app)
	}
}

// overReleases releases the versions before it asks for the request.
func overReleases(request func(*rig.App) rig.Request, versions ...string) func(*rig.App) rig.Request {
	return func(app *rig.App) rig.Request {
		for _, version := range versions {
			app.Succeed(app.Release(app.WholeApp(version)))
		}
		return request(app)
	}
}

func migrating(r client.Release, exitCode int) client.Release {
	r.ReleaseCommand.Command = []string{"sh", "-c", fmt.Sprint("echo $RELEASE; sleep 1; exit ", exitCode)}
	return r
}

// withCanary gives a release a canary, and a verify command that ends with a code. It has two pods of web, and so more than its canary.
func withCanary(r client.Release, seconds int32, exitCode int) client.Release {
	r.Canary, r.Processes["web"] = &client.Canary{Seconds: &seconds}, client.Process{Replicas: new(int32(2))}
	r.VerifyCommand.Command = []string{"sh", "-c", fmt.Sprint("echo $RELEASE; sleep 1; exit ", exitCode)}
	return r
}

func canaryIsWatched(job client.Job) bool {
	return slices.ContainsFunc(job.Steps, func(step client.Step) bool { return step.Name == "verify_command" && step.Status == "succeeded" })
}

func scenarios() []scenario {
	return []scenario{
		{name: "first deploy", outcome: "succeeded", prepare: func(app *rig.App) rig.Request { return post("deploy", quick(app, "v1")) }},
		{name: "failed first deploy", outcome: "Unschedulable", prepare: func(app *rig.App) rig.Request { return post("deploy", hopeless(app, "v1")) }},
		{name: "deploy", outcome: "succeeded", prepare: overV1(func(app *rig.App) rig.Request { return post("deploy", quick(app, "v2")) })},
		{name: "failed deploy", outcome: "Unschedulable", prepare: overV1(func(app *rig.App) rig.Request { return post("deploy", hopeless(app, "v2")) })},
		{name: "canceled deploy", outcome: "canceled", cancelWhen: blocked,
			prepare: overV1(func(app *rig.App) rig.Request { return post("deploy", app.Stalled("v2")) })},
		{name: "deploy with fewer pods", outcome: "succeeded", prepare: func(app *rig.App) rig.Request {
			before, after := quick(app, "v1"), quick(app, "v2")
			before.Replicas, after.Replicas = new(int32(2)), new(int32(1))
			app.Succeed(app.Deploy(before))
			return post("deploy", after)
		}},
		{name: "unchanged deploy", outcome: "succeeded", changesNothing: true,
			prepare: overV1(func(app *rig.App) rig.Request { return post("deploy", quick(app, "v1")) })},
		{name: "scale up", outcome: "succeeded",
			prepare: overV1(func(*rig.App) rig.Request { return post("scale", client.Scaling{AppType: "web", Replicas: 2}) })},
		{name: "scale down", outcome: "succeeded",
			prepare: overV1(func(*rig.App) rig.Request { return post("scale", client.Scaling{AppType: "web"}) })},
		{name: "restart", outcome: "succeeded",
			prepare: overV1(func(*rig.App) rig.Request { return post("restart", client.Restart{AppType: "web"}) })},
		{name: "terminate", outcome: "succeeded",
			prepare: overV1(func(*rig.App) rig.Request { return post("terminate", client.Termination{All: true}) })},
		{name: "create", outcome: "succeeded", prepare: func(app *rig.App) rig.Request { return post("pods", named(quick(app, "v1"))) }},
		{name: "delete pod", outcome: "succeeded", prepare: func(app *rig.App) rig.Request {
			pod := rig.Must(app.Client.RenderWithResponse(app.T.Context(), app.Name, named(app.Stalled("v1"))))(app.T).JSON200.Pod
			rig.Must(app.Kube.CoreV1().Pods(app.Name).Create(app.T.Context(), &pod, metav1.CreateOptions{}))(app.T)
			return rig.Request{Method: http.MethodDelete, Path: "pods/one"}
		}},
		{name: "run", outcome: "NonZeroExit", needsNode: true, prepare: func(app *rig.App) rig.Request {
			w := quick(app, "v1")
			w.Args = []string{"echo $RELEASE; sleep 1; exit 5"}
			return post("run", w)
		}},
		{name: "canceled run", outcome: "canceled", cancelWhen: blocked,
			prepare: func(app *rig.App) rig.Request { return post("run", app.Stalled("v1")) }},
		{name: "release", outcome: "succeeded", needsNode: true, history: []string{"v2", "v1"},
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", migrating(app.WholeApp("v2"), 0)) }, "v1")},
		{name: "release whose command fails", outcome: "NonZeroExit", needsNode: true, history: []string{"v1"},
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", migrating(app.WholeApp("v2"), 4)) }, "v1")},
		{name: "release whose rollout fails", outcome: "Unschedulable", history: []string{"v1"},
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", app.HopelessApp("v2")) }, "v1")},
		{name: "canary that passes", outcome: "succeeded", needsNode: true, history: []string{"v2", "v1"},
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", withCanary(app.WholeApp("v2"), 1, 0)) }, "v1")},
		{name: "canary that fails", outcome: "NonZeroExit", needsNode: true, history: []string{"v1"}, keepsOldPods: true,
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", withCanary(app.WholeApp("v2"), 600, 4)) }, "v1")},
		{name: "canceled canary", outcome: "canceled", needsNode: true, history: []string{"v1"}, keepsOldPods: true, cancelWhen: canaryIsWatched,
			prepare: overReleases(func(app *rig.App) rig.Request { return post("releases", withCanary(app.WholeApp("v2"), 600, 0)) }, "v1")},
		{name: "rollback", outcome: "succeeded", history: []string{"v1", "v2"},
			prepare: overReleases(func(*rig.App) rig.Request { return post("rollback", client.Rollback{}) }, "v1", "v2")},
		{name: "config", outcome: "succeeded", history: []string{"v2", "v1"}, password: "new",
			prepare: overConfig(func(*rig.App) rig.Request { return post("config", rig.Setting("PASSWORD", "new")) })},
		{name: "failed config", outcome: "CrashLoop", needsNode: true, history: []string{"v1"}, password: "old",
			prepare: overConfig(func(*rig.App) rig.Request { return post("config", rig.Setting("PASSWORD", "wrong")) })},
		{name: "rollback over config", outcome: "succeeded", history: []string{"v1", "v2"}, password: "old",
			prepare: overConfig(func(app *rig.App) rig.Request {
				app.Succeed(app.SetConfig("PASSWORD", "new"))
				return post("rollback", client.Rollback{})
			})},
		{name: "wait", outcome: "canceled", changesNothing: true, cancelWhen: func(job client.Job) bool { return job.Status == client.JobStatusRunning },
			prepare: func(*rig.App) rig.Request { return post("wait", client.PodWait{For: "ready"}) }},
	}
}
