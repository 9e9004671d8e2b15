package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestAPlanWritesNothingAndTheConfigLastsAsLongAsTheApp(t *testing.T) {
	app := newApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--allow-fields", "env_from")
	large := strings.Repeat("x", 100<<10)
	app.Succeed(app.SetConfig("A", large))
	app.Succeed(app.SetConfig("B", large))
	app.Succeed(app.Release(empty(app, "v1")))

	before := app.Secrets()
	app.Expect(app.SetConfig("C", large), "Rejected", "256 KiB")
	change := client.Release{Base: "current", EnvFrom: []client.EnvSource{{Secret: "vault"}}, Envs: map[string]string{"RELEASE": "next"}, WatchSeconds: new(int32(0))}
	plan := app.Plan(change)
	if !cmp.Equal(before, app.Secrets()) || !slices.Equal(app.Versions(), []string{"v1", "v1"}) {
		t.Fatal("a plan, or a config that is too large, has changed the app")
	}

	app.Succeed(app.Release(change))
	if diff := cmp.Diff(client.Diff{From: "v1", Version: plan.Version, Processes: plan.Processes, Variables: plan.Variables}, app.Diff("v2")); diff != "" ||
		len(plan.Problems) > 0 || !slices.Equal(plan.Variables.Changed, []string{"RELEASE"}) || plan.Processes[0].Changes[0].Field != "env_from" {
		t.Errorf("the plan is %+v; -plan +diff:\n%s", plan, diff)
	}
	if container := app.Deployments()[0].Spec.Template.Spec.Containers[0]; len(container.Env) != 3 || container.EnvFrom[0].SecretRef.Name != "vault" {
		t.Errorf("the container is %+v", container)
	}

	app.Succeed(app.Terminate(client.Termination{All: true}))
	wantSecrets(app)
}
