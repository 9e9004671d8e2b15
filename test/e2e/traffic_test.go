package e2e

import (
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
	"github.com/podsvc/podsvc/test/traffic"
)

func TestAReleaseARestartAndAScaleDownDropNoRequest(t *testing.T) {
	lab.RequireOwnCluster(t)
	app := realApp(t)
	if err := traffic.Push(t.Context(), lab.Cluster); err != nil {
		t.Fatal(err)
	}
	service := rig.Must(lab.Expose(t.Context(), app.Name))(t)
	release := func(version string) {
		r := traffic.Release(version, 2)
		r.WatchSeconds = new(int32(0))
		app.Succeed(app.Release(r))
	}
	release("v1")

	visitors := traffic.Visit(t, lab.Cluster, service)
	release("v2")
	app.Succeed(app.RestartType(client.Restart{AppType: "web"}))
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 1}))
	rig.Eventually(t, "one pod is left", func() bool { return len(app.Pods()) == 1 })
	if seen := visitors.Stop(); seen.Failed > 0 || seen.Answers["v1"] == 0 || seen.Answers["v2"] == 0 {
		t.Errorf("the visitors saw %+v", seen)
	}
}
