package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// rebuilt moves the app's tag to a new build, and returns a release of it. The build called bad exits at once.
func rebuilt(app *rig.App, version, build string) client.Release {
	app.T.Helper()
	image := cluster.Image{Busybox: true, Files: map[string]cluster.File{"build": {Data: []byte(build + " of " + app.Name)}}}
	if err := lab.Push(app.T.Context(), app.Name+":latest", image); err != nil {
		app.T.Fatal(err)
	}
	r := app.WholeApp(version)
	r.Image, r.Args = cluster.Registry+"/"+app.Name+":latest", []string{"! grep -q ^bad /build || exit 3; " + rig.Idle}
	r.MinReadySeconds, r.MaxRestarts = new(int32(2)), new(int32(0))
	return r
}

func history(app *rig.App) []client.PastRelease {
	return rig.Must(app.Client.ListReleasesWithResponse(app.T.Context(), app.Name))(app.T).JSON200.Items
}

func requireDigest(app *rig.App, digest string) {
	app.T.Helper()
	for _, pod := range app.LivePods() {
		if ran := pod.Status.ContainerStatuses[0].ImageID; digest == "" || !strings.HasSuffix(ran, "@"+digest) {
			app.T.Errorf("pod %s runs %s, not %q", pod.Name, ran, digest)
		}
	}
}

func TestARollbackRunsTheBuildThatItsVersionRan(t *testing.T) {
	app := realApp(t)
	lab.RequireOwnCluster(t)
	first := app.Succeed(app.Release(rebuilt(app, "v1", "first")))
	app.Succeed(app.Release(rebuilt(app, "v2", "second")))
	back := app.Succeed(app.RollBack(client.Rollback{}))
	entries := history(app)
	requireDigest(app, entries[0].Digests["web"])
	if v1, v2 := entries[0], entries[1]; v1.JobID != first.ID || v1.LastJobID != back.ID || v1.Abandoned || !v2.Abandoned || v1.Digests["web"] == v2.Digests["web"] {
		t.Errorf("the history is %+v", entries)
	}
	app.Expect(app.RollBack(client.Rollback{}), "NotFound", "abandoned")

	again := rebuilt(app, "v1", "third")
	again.ReleaseCommand = client.Process{Args: []string{"echo ran"}}
	if job := app.Expect(app.Release(again), "ReleaseConflict", "has since moved"); job.Error.Step != "check" {
		t.Errorf("it has failed in %s", job.Error.Step)
	}
}

func TestAFailureUnderTheServingTagPinsItAndReplacesNoPod(t *testing.T) {
	for name, command := range map[string]client.Process{"in the rollout": {}, "in the command": {Args: []string{"sleep 1; exit 4"}}} {
		t.Run(name, func(t *testing.T) {
			app := realApp(t)
			lab.RequireOwnCluster(t)
			app.Succeed(app.Release(rebuilt(app, "v1", "good")))
			serving := uids(app.LivePods())

			bad := rebuilt(app, "v2", "bad")
			bad.ReleaseCommand = command
			delete(bad.Processes, "worker")
			job := app.Ended(app.Release(bad))
			if job.Status != client.JobStatusFailed || !slices.ContainsFunc(job.Warnings, func(w client.JobWarning) bool { return w.Reason == "TagMoved" }) {
				t.Fatalf("%s, with %+v", job.Status, job.Warnings)
			}
			for _, appType := range []string{"web", "worker"} {
				app.Succeed(app.Scale(client.Scaling{AppType: appType, Replicas: 2}))
			}
			requireDigest(app, history(app)[0].Digests["web"])
			for _, uid := range serving {
				if !slices.Contains(uids(app.LivePods()), uid) {
					t.Error("a good pod was replaced")
				}
			}
			pods := uids(app.LivePods())
			if app.Succeed(app.RollBack(client.Rollback{To: "v1"})); !slices.Equal(uids(app.LivePods()), pods) {
				t.Error("going back to the pinned release has replaced its pods")
			}
		})
	}
}
