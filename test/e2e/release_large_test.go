package e2e

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/client"
)

// large gives a release so many variables that a record keeps them once for all its process types.
func large(release client.Release) client.Release {
	release.Replicas = new(int32(0))
	for n := range 2 {
		release.Processes[fmt.Sprint("t", n)] = client.Process{}
	}
	for range 100 {
		release.Envs["A"+rand.Text()+rand.Text()] = "1"
	}
	return release
}

func TestALargeReleaseIsRestoredAndGoneBackFromAndTo(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Release(large(app.WholeApp("v1"))))
	app.Succeed(app.Release(large(app.WholeApp("v2"))))
	before := app.Deployments()

	hopeless := app.HopelessApp("v3")
	hopeless.Replicas = new(int32(1))
	if job := app.Expect(app.Release(hopeless), "Unschedulable"); !job.Result.RolledBack {
		t.Fatalf("the result is %+v", job.Result)
	}
	for i, restored := range app.Deployments() {
		if diff := cmp.Diff(before[i].Spec.Template, restored.Spec.Template); diff != "" {
			t.Fatalf("%s is restored with: %.1000s", restored.Name, diff)
		}
	}

	for _, version := range []string{"v1", "v2"} {
		app.Succeed(app.RollBack(client.Rollback{To: version}))
		if got := slices.Compact(app.Versions()); !slices.Equal(got, []string{version}) {
			t.Fatalf("after going back to %s, the versions are %v", version, got)
		}
	}
}
