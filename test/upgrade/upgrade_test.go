//go:build ship

// Package upgrade runs the last release and this one side by side, as a rolling upgrade does.
package upgrade

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestARollingUpgrade(t *testing.T) {
	lab := rig.Must(rig.Start(t.Context(), cluster.Auto))(t)
	t.Cleanup(func() { _ = lab.Stop() })
	lastRelease := lab.LastRelease(t)

	// Each test begins with the old replica as the leader, and the new one as its follower.
	for name, test := range map[string]func(t *testing.T, old, current *rig.App){
		"keys replay":                        keysReplay,
		"the default drain replaces no pod":  theDefaultDrainReplacesNoPod,
		"starts and cancels wait":            startsAndCancelsWaitForTheNewLeader,
		"jobs outlive the old leader":        jobsOutliveTheOldLeader,
		"a release outlives the old leader":  aReleaseOutlivesTheOldLeader,
		"a release goes on from its command": aReleaseGoesOnFrom("release_command"),
		"a release goes on from its watch":   aReleaseGoesOnFrom("watch"),
		"the old replica leads a while more": jobsWaitWhileTheOldReplicaLeadsAgain,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old := lab.ServeBinary(t, lastRelease, rig.Name("state")).NewApp(t)
			rig.Eventually(t, "the old replica leads", old.Leads)
			current := *old
			current.Podsvc = lab.Serve(t, old.State)
			test(t, old, &current)
		})
	}
}

// handOver stops the leader until the other replica leads, and starts it again as a follower.
func handOver(t *testing.T, from, to *rig.App) {
	t.Helper()
	from.Process.Terminate(rig.WaitLimit)
	rig.Eventually(t, "the other replica leads", to.Leads)
	if err := from.Restart(); err != nil {
		t.Fatal(err)
	}
}

// large is a deploy whose request is too large to be kept in memory, and has what JSON may escape.
func large(app *rig.App, version string) client.Workload {
	w := app.Script(rig.Idle)
	w.Version, w.MinReadySeconds = version, new(int32(0))
	w.Envs = map[string]string{"PAGE": strings.Repeat("<a href=\"?x&y\">\u2028", 500)}
	return w
}

func wantVersion(t *testing.T, app *rig.App, version string) {
	t.Helper()
	for _, deployment := range app.Deployments() {
		if got := deployment.Spec.Template.Labels["version"]; got != version {
			t.Errorf("%s is on %s, want %s", deployment.Name, got, version)
		}
	}
}

func blocked(job client.Job) bool { return job.Progress.BlockedBy != nil }

func keysReplay(t *testing.T, old, current *rig.App) {
	requests := []rig.Request{
		{Path: "deploy", Body: large(old, "v1")},
		{Path: "releases", Body: old.WholeApp("v2")},
		{Path: "releases", Body: old.WholeApp("v3")},
		{Path: "rollback", Body: client.Rollback{}},
		{Path: "scale", Body: client.Scaling{AppType: "web", Replicas: 1}},
		{Path: "restart", Body: client.Restart{AppType: "web"}},
		{Path: "terminate", Body: client.Termination{All: true}},
	}
	var first []client.Job
	for n, request := range requests {
		_, job, err := old.Send(t.Context(), old.Name, request, fmt.Sprint("key-", n))
		first = append(first, current.Succeed(rig.Must(job, err)(t)))
	}
	repeatAll := func(when string) {
		for n, request := range requests {
			_, again, err := current.Send(t.Context(), old.Name, request, fmt.Sprint("key-", n))
			if err != nil || !again.CreatedAt.Equal(first[n].CreatedAt) {
				t.Errorf("%s, the repeat of %s gave %+v, %v", when, request.Path, again, err)
			}
		}
	}
	repeatAll("while the old replica leads")
	handOver(t, old, current)
	repeatAll("once the new replica leads")
}

func theDefaultDrainReplacesNoPod(t *testing.T, old, current *rig.App) {
	// The history of the last release shows that web takes traffic, by its probe, but not that proxy does.
	release, deploy := old.WholeApp("v1"), old.Web(rig.Serve)
	release.Processes = map[string]client.Process{"web": {Args: deploy.Args, Healthcheck: deploy.Healthcheck}, "proxy": {Routable: true}}
	release.PodTerminationGracePeriodSeconds, deploy.PodTerminationGracePeriodSeconds, deploy.Envs = nil, nil, release.Envs
	send := func(to *rig.App, request rig.Request, key string) client.Job {
		_, job, err := to.Send(t.Context(), to.Name, request, key)
		return to.Succeed(rig.Must(job, err)(t))
	}
	requests := []rig.Request{{Path: "releases", Body: release}, {Path: "deploy", Body: deploy}}
	first := []client.Job{send(old, requests[0], "releases"), send(old, requests[1], "deploy")}
	before := old.Deployments()

	handOver(t, old, current)
	current.Succeed(current.RollBack(client.Rollback{To: "v1"}))
	for n, request := range requests {
		if again := send(current, request, request.Path); !again.CreatedAt.Equal(first[n].CreatedAt) {
			t.Errorf("the key of %s has started another job", request.Path)
		}
		send(current, request, "")
	}
	current.Succeed(current.RollBack(client.Rollback{To: "v1"}))
	for n, after := range current.Deployments() {
		if diff := cmp.Diff(before[n].Spec.Template, after.Spec.Template); diff != "" {
			t.Errorf("the pods of %s were replaced:\n%s", after.Name, diff)
		}
	}
	deploy.DrainSeconds = new(int32(9))
	current.Expect(current.Deploy(deploy), "ReleaseConflict")
}

func startsAndCancelsWaitForTheNewLeader(t *testing.T, old, current *rig.App) {
	stalled := current.Until(old.Deploy(old.Stalled("v1")), "it is blocked", blocked)
	start := rig.Must(current.Client.DeployWithResponse(t.Context(), current.Name, nil, large(current, "v2")))(t)
	cancel := rig.Must(current.Client.CancelJobWithResponse(t.Context(), stalled.ID, nil))(t)
	for call, response := range map[string]*http.Response{"start": start.HTTPResponse, "cancel": cancel.HTTPResponse} {
		if response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" {
			t.Errorf("the %s got %s, with the headers %v", call, response.Status, response.Header)
		}
	}
	if job := old.Job(stalled); job.Status != client.JobStatusRunning {
		t.Errorf("after the refused cancel, the job is %+v", job)
	}

	handOver(t, old, current)
	current.Expect(current.Cancel(stalled), "canceled")
	current.Succeed(current.Deploy(large(current, "v2")))
}

func jobsOutliveTheOldLeader(t *testing.T, old, current *rig.App) {
	old.Succeed(old.Deploy(large(old, "v1")))
	stalled := old.Until(old.Deploy(old.Stalled("v2")), "it is blocked", blocked)
	queued := old.Deploy(large(old, "v3"))

	handOver(t, old, current)
	if job := current.Job(queued); job.Progress.WaitingFor != stalled.ID {
		t.Errorf("the queued job is %+v", job)
	}
	if job := current.Expect(current.Cancel(stalled), "canceled"); !job.Result.RolledBack {
		t.Errorf("it was not rolled back:\n%s", current.LogText(job))
	}
	current.Succeed(queued)
	wantVersion(t, current, "v3")

	// The old replica still accepts a job, and that supersedes one whose record it cannot read.
	stalled = current.Until(current.Deploy(current.Stalled("v4")), "it is blocked", blocked)
	current.Succeed(old.Scale(client.Scaling{AppType: "web", Replicas: 1, Supersede: true}))
	current.Expect(stalled, "canceled")
}

func aReleaseOutlivesTheOldLeader(t *testing.T, old, current *rig.App) {
	old.Succeed(old.Release(old.WholeApp("v1")))
	request := old.HopelessApp("v2")
	request.Grace.Unschedulable = new(int32(3600))
	stalled := old.Until(old.Release(request), "it is blocked", blocked)

	handOver(t, old, current)
	if job := current.Expect(current.Cancel(stalled), "canceled"); !job.Result.RolledBack {
		t.Errorf("it was not rolled back:\n%s", current.LogText(job))
	}
	wantVersion(t, current, "v1")
}

func aReleaseGoesOnFrom(name string) func(t *testing.T, old, current *rig.App) {
	return func(t *testing.T, old, current *rig.App) {
		request := old.WholeApp("v1")
		request.ReleaseCommand, request.WatchSeconds = client.Process{Command: []string{"sh", "-c", "echo once; sleep 8"}}, new(int32(8))
		job := old.Until(old.Release(request), "it is in step "+name, func(job client.Job) bool {
			return slices.ContainsFunc(job.Steps, func(step client.Step) bool {
				return step.Name == name && step.Status == "running" && (step.Stage == "running" || step.Stage == "watching")
			})
		})

		handOver(t, old, current)
		if output := current.Output(current.Succeed(job)); output != "once\n" {
			t.Errorf("the command printed %q", output)
		}
		wantVersion(t, current, "v1")
	}
}

func jobsWaitWhileTheOldReplicaLeadsAgain(t *testing.T, old, current *rig.App) {
	handOver(t, old, current)
	stalled := current.Until(current.Deploy(current.Stalled("v1")), "it is blocked", blocked)

	handOver(t, current, old)
	behind := old.Deploy(large(old, "v2"))
	rig.Eventually(t, "the later job waits", func() bool { return strings.Contains(old.LogText(behind), "cannot read its record") })

	handOver(t, old, current)
	current.Expect(current.Cancel(stalled), "canceled")
	current.Succeed(behind)
	wantVersion(t, current, "v2")
}
