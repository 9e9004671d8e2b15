// Package durable kills, pauses and starves podsvc in the middle of its jobs.
package durable

import (
	"context"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

var (
	lab *rig.Rig
	// steady is never disturbed. It sets the scene for those that are.
	steady *rig.Podsvc
	// plain is built without the race detector, for the test that starts podsvc hundreds of times.
	plain string
)

func TestMain(m *testing.M) {
	rig.Main(m, cluster.Auto, 8, func(r *rig.Rig) (err error) {
		lab = r
		if plain, err = r.Build(context.Background()); err != nil {
			return err
		}
		steady, err = r.Launch(rig.Name("state"))
		return err
	})
}

// ownPodsvc returns an app with a podsvc of its own, which leads.
func ownPodsvc(t *testing.T, flags ...string) *rig.App {
	t.Helper()
	app := steady.NewApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), append(flags, "--namespaces", app.Name)...)
	rig.Eventually(t, "podsvc leads", app.Leads)
	return app
}

// replicaOf returns the same app as another replica serves it.
func replicaOf(app *rig.App, flags ...string) *rig.App {
	other := *app
	other.Podsvc = lab.Serve(app.T, app.State, append(flags, "--namespaces", app.Name)...)
	return &other
}

func blocked(job client.Job) bool { return job.Progress.BlockedBy != nil }
