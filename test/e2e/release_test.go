package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

const historySecret = "podsvc-release-history"

func wantSecrets(app *rig.App, want ...string) {
	app.T.Helper()
	var got []string
	for _, secret := range app.Secrets() {
		got = append(got, strings.TrimPrefix(secret.Name, app.Name+"-"))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		app.T.Fatalf("the Secrets are %q, want %q", got, want)
	}
}

// empty is a release with no pods, for the tests that are about Secrets.
func empty(app *rig.App, version string) client.Release {
	r := app.WholeApp(version)
	r.Replicas = new(int32(0))
	return r
}

func TestAnEnvSecretGoesOnlyIfAReleaseMadeItAndNothingNeedsIt(t *testing.T) {
	app := newApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--release-history", "2")
	deployed := app.Script(rig.Idle)
	deployed.Version, deployed.Envs, deployed.Replicas = "v0", empty(app, "v0").Envs, new(int32(0))
	app.Succeed(app.Deploy(deployed))
	app.Succeed(app.Release(empty(app, "v0")))

	// v1's worker stays when v1 leaves the history, and v4 fails with its Deployment left as it is.
	app.Succeed(app.Release(empty(app, "v1")))
	for _, version := range []string{"v2", "v3"} {
		r := empty(app, version)
		delete(r.Processes, "worker")
		app.Succeed(app.Release(r))
	}
	kept := app.HopelessApp("v4")
	kept.Rollback, kept.Replicas = new(false), new(int32(1))
	delete(kept.Processes, "worker")
	app.Expect(app.Release(kept), "Unschedulable")
	wantSecrets(app, historySecret, "v0-env", "v1-env", "v2-env", "v3-env", "v4-env")

	// The values of a version in the history cannot be changed, and are kept when a repeat of it fails.
	deployed.Version = "v2"
	app.Expect(app.Deploy(deployed), "ReleaseConflict", "in the history")
	changed := app.HopelessApp("v2")
	app.Expect(app.Release(changed), "ReleaseConflict")

	app.Succeed(app.Release(empty(app, "v5")))
	wantSecrets(app, historySecret, "v0-env", "v3-env", "v5-env")
	if err := app.Kube.CoreV1().Secrets(app.Name).Delete(t.Context(), app.Name+"-v3-env", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	app.Expect(app.RollBack(client.Rollback{}), "ConfigMissing", "v3-env")
	app.Succeed(app.Terminate(client.Termination{All: true}))
	wantSecrets(app)
}

func TestADamagedHistoryIsNeverOverwritten(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Release(empty(app, "v1")))
	secrets := app.Kube.CoreV1().Secrets(app.Name)
	damaged := rig.Must(secrets.Patch(t.Context(), historySecret, types.MergePatchType, []byte(`{"stringData": {"format": "99"}}`), metav1.PatchOptions{}))(t)

	if list := rig.Must(app.Client.ListReleasesWithResponse(t.Context(), app.Name))(t); list.StatusCode() != http.StatusConflict {
		t.Errorf("the list: %s", list.Body)
	}
	app.Expect(app.RollBack(client.Rollback{To: "v1"}), "HistoryUnreadable", "newer format")
	job := app.Succeed(app.Release(empty(app, "v2")))
	if !slices.ContainsFunc(job.Warnings, func(w client.JobWarning) bool { return w.Reason == "HistoryUnreadable" }) {
		t.Errorf("the warnings are %v", job.Warnings)
	}
	if now := rig.Must(secrets.Get(t.Context(), historySecret, metav1.GetOptions{}))(t); now.ResourceVersion != damaged.ResourceVersion {
		t.Error("the history was written")
	}
	app.Succeed(app.Terminate(client.Termination{All: true}))
	wantSecrets(app)
}

func TestATypeThatSomeoneHasTakenOverIsLeftAndTheOthersAreRestored(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Release(app.WholeApp("v1")))
	stalled := app.HopelessApp("v2")
	stalled.Grace.Unschedulable = new(int32(3600))
	job := app.Until(app.Release(stalled), "it is blocked", func(job client.Job) bool { return job.Progress.BlockedBy != nil })
	patch := []byte(`{"spec": {"template": {"metadata": {"labels": {"version": "theirs"}}}}}`)
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Patch(t.Context(), app.Name+"-web", types.MergePatchType, patch, metav1.PatchOptions{}))(t)

	job = app.Expect(job, "Interrupted")
	if job.Error.Step != "rollout:web" || job.Result.RolledBack || !slices.Equal(app.Versions(), []string{"theirs", "v1"}) {
		t.Errorf("the app is on %v, and the job is %+v", app.Versions(), job)
	}
	wantSecrets(app, historySecret, "v1-env", "v2-env")
}

func TestARolloutNamesAClaimThatOnlyOnePodCanMount(t *testing.T) {
	app := newApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--allow-fields", "volumes")
	app.BindClaim("data", corev1.ReadWriteOncePod)
	w := app.Script(rig.Idle)
	w.MinReadySeconds, w.Volumes = new(int32(0)), []client.Volume{{Path: "/data", Claim: "data"}}
	app.Succeed(app.Deploy(w))
	w.Version, w.Grace.Unschedulable = "v2", new(int32(1))
	app.Expect(app.Deploy(w), "Unschedulable", "only one pod", "strategy: recreate")
}

func TestATypeThatIsScaledToZeroInMidReleaseIsRestoredToo(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Release(app.WholeApp("v1")))
	slow := app.WholeApp("v2")
	slow.Processes["web"] = client.Process{MinReadySeconds: new(int32(100))}
	job := app.Until(app.Release(slow), "the worker is rolled out", func(job client.Job) bool {
		return slices.ContainsFunc(job.Steps, func(s client.Step) bool { return s.Name == "rollout:worker" && s.Status == client.StepStatusSucceeded })
	})
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Patch(t.Context(), app.Name+"-worker", types.MergePatchType, []byte(`{"spec": {"replicas": 0}}`), metav1.PatchOptions{}))(t)
	if job = app.Expect(job, "Interrupted"); !job.Result.RolledBack || !slices.Equal(app.Versions(), []string{"v1", "v1"}) || *app.Deployments()[1].Spec.Replicas != 0 {
		t.Errorf("the versions are %v after %+v", app.Versions(), job.Result)
	}
}

func TestNoCommandRunsForAPodThatIsLargerThanItsQuota(t *testing.T) {
	app := newApp(t)
	app.Limit("limits.memory", "100Mi")
	large := app.WholeApp("v1")
	large.Memory, large.Grace.Quota, large.ReleaseCommand = "1G", new(int32(1)), client.Process{Command: []string{"true"}, Memory: "32M"}
	if job := app.Expect(app.Release(large), "QuotaExceeded"); job.Error.Step != "check" {
		t.Errorf("it failed in step %s", job.Error.Step)
	}
}
