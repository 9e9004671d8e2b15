package durable

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/test/rig"
)

// runningCommand starts a run with an env Secret, and returns once its command runs.
func runningCommand(app *rig.App, timeout int32) client.Job {
	w := app.Script("echo begun; " + rig.Idle)
	w.Envs, w.RunTimeout = map[string]string{"A": "b"}, timeout
	return app.Until(app.Run(w), "it runs", func(job client.Job) bool { return job.Stage == "running" })
}

func deleteRecord(app *rig.App, job client.Job) {
	if err := app.Kube.CoreV1().Secrets(app.State).Delete(app.T.Context(), job.ID, metav1.DeleteOptions{}); err != nil {
		app.T.Fatal(err)
	}
}

// refuseWrites has the API server seem to forbid the writes of Secrets to the state namespace that match.
func refuseWrites(proxy *rig.Proxy, state string, match func(*http.Request) bool) {
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method != http.MethodGet && strings.Contains(r.URL.Path, state+"/secrets") && match(r) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		upstream.ServeHTTP(w, r)
	})
}

func TestACommandIsStoppedWhateverTheStoreRefuses(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	proxy := lab.NewProxy(t)
	app := ownPodsvc(t, "--kubeconfig", proxy.Kubeconfig)
	job := runningCommand(app, 15)
	refuseWrites(proxy, app.State, func(*http.Request) bool { return true })
	rig.Eventually(t, "its pod is gone", func() bool { return len(app.Pods()) == 0 })

	refuseWrites(proxy, app.State, func(r *http.Request) bool { return r.Method == http.MethodPost })
	job = app.Expect(job, "TimedOut")
	if len(job.Warnings) != 1 || job.Warnings[0].Reason != "OutputLost" || !job.Result.OutputTruncated || app.Output(job) != "" {
		t.Errorf("the job is %+v", job)
	}
	if rig.Must(app.Metric("podsvc_store_write_failures_total", `cause="refused"`))(t) == 0 {
		t.Error("the refusals are not counted")
	}
}

func TestARunWhoseRecordIsDeletedIsRemovedButNotAnotherInstallations(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	app := ownPodsvc(t)
	stranger := *app
	stranger.Podsvc = steady
	others, watched, unwatched := runningCommand(&stranger, 600), runningCommand(app, 600), runningCommand(app, 600)
	left := func(count int) func() bool {
		return func() bool { return len(app.Pods()) == count && len(app.Secrets()) == count }
	}

	deleteRecord(app, watched)
	rig.Eventually(t, "its pod and Secret are gone", left(2))
	app.Process.Kill()
	deleteRecord(app, unwatched)
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the next leader has removed the other's", left(1))
	if job := stranger.Job(others); job.Status != client.JobStatusRunning || len(app.LivePods()) != 1 {
		t.Errorf("the other installation's run is %+v", job)
	}
	stranger.Cancel(others)
}

// undoRollout does what kubectl rollout undo does to go back to v1: it replaces the template, and the annotations too.
func undoRollout(app *rig.App, appType string) {
	ctx, apps := app.T.Context(), app.Kube.AppsV1()
	earlier := rig.Must(apps.ReplicaSets(app.Name).List(ctx, metav1.ListOptions{LabelSelector: "version=v1,type=" + appType}))(app.T).Items[0]
	delete(earlier.Spec.Template.Labels, "pod-template-hash")
	patch, _ := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/spec/template", "value": earlier.Spec.Template}, {"op": "replace", "path": "/metadata/annotations", "value": map[string]string{}},
	})
	rig.Must(apps.Deployments(app.Name).Patch(ctx, app.Name+"-"+appType, types.JSONPatchType, patch, metav1.PatchOptions{}))(app.T)
}

func TestACanaryWhoseRecordIsDeletedIsTakenBack(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t)
	app.Succeed(app.Release(app.WholeApp("v1")))
	serving, request := app.LivePods(), app.WholeApp("v2")
	request.Canary = &client.Canary{Seconds: new(int32(600))}
	job := app.Until(app.Release(request), "its canaries are watched", func(job client.Job) bool { return job.Stage == "watching" })

	app.Process.Kill()
	deleteRecord(app, job)
	undoRollout(app, "worker")
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "only the old pods are left", func() bool {
		return slices.EqualFunc(app.LivePods(), serving, func(a, b corev1.Pod) bool { return a.UID == b.UID })
	})
	for _, d := range app.Deployments() {
		if note, noted := d.Annotations["podsvc.io/pace"]; noted || d.Spec.MinReadySeconds != 0 || d.Spec.Template.Labels["version"] != "v1" {
			t.Errorf("%s has the note %q and the spec %+v", d.Name, note, d.Spec)
		}
	}
}

func TestTheSameKeyInTwoInstallationsSharesNoPod(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t)
	stranger, request := *app, post("run", app.Stalled("v1"))
	stranger.Podsvc = steady
	_, first, err := stranger.Send(t.Context(), app.Name, request, "the-key")
	stranger.Until(rig.Must(first, err)(t), "it is blocked", blocked)
	_, second, err := app.Send(t.Context(), app.Name, request, "the-key")
	app.Expect(rig.Must(second, err)(t), "AlreadyExists")
	if len(app.LivePods()) != 1 {
		t.Error("the other installation's pod is gone")
	}
	stranger.Cancel(first)
}

func TestADeployOverADeploymentTooLargeToRememberIsRejected(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t)
	w := quick(app, "v1")
	w.Replicas = new(int32(0))
	app.Succeed(app.Deploy(w))
	noise := make([]byte, 1000<<10)
	_, _ = rand.Read(noise)
	patch := fmt.Sprintf(`[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": %q}]`, base64.StdEncoding.EncodeToString(noise))
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Patch(t.Context(), app.Name+"-web", types.JSONPatchType, []byte(patch), metav1.PatchOptions{}))(t)

	app.Expect(app.Deploy(quick(app, "v2")), "Rejected", "too large")
	if failures := rig.Must(app.Metric("podsvc_store_write_failures_total"))(t); failures > 0 {
		t.Errorf("%v writes to the store have failed, which would raise an alert", failures)
	}
}

// withoutLeader returns the app as a replica serves it that can read the Lease but not take it, until lead is called.
func withoutLeader(app *rig.App) (served *rig.App, lead func()) {
	proxy := lab.NewProxy(app.T)
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if rig.IsLease(r) && r.Method != http.MethodGet {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		upstream.ServeHTTP(w, r)
	})
	other := *app
	other.Podsvc = lab.Serve(app.T, rig.Name("state"), "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name)
	return &other, func() { proxy.Set(nil) }
}

func TestASupersededTerminateChangesNothing(t *testing.T) {
	t.Parallel()
	app := steady.NewApp(t)
	app.Succeed(app.Deploy(quick(app, "v1")))
	app, lead := withoutLeader(app)
	terminate, scale := app.Terminate(client.Termination{AppType: "web"}), app.Scale(client.Scaling{AppType: "web", Replicas: 1, Supersede: true})
	lead()

	if log := app.LogText(app.Expect(terminate, "canceled")); !strings.Contains(log, "had changed nothing") {
		t.Errorf("the terminate's log is:\n%s", log)
	}
	app.Succeed(scale)
	if deployments := app.Deployments(); len(deployments) != 1 || deployments[0].Generation != 1 {
		t.Errorf("the app has changed: %v", deployments)
	}
}

func TestARestoredTerminateLeavesTheAppAlone(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t)
	app.Succeed(app.Deploy(quick(app, "v1")))
	elsewhere, _ := withoutLeader(app)
	terminate := elsewhere.Terminate(client.Termination{All: true, Supersede: true})
	stalled := app.Until(app.Deploy(app.Stalled("v2")), "it is blocked", blocked)

	backup := rig.Must(app.Kube.CoreV1().Secrets(elsewhere.State).Get(t.Context(), terminate.ID, metav1.GetOptions{}))(t)
	backup.Namespace, backup.ResourceVersion = app.State, ""
	rig.Must(app.Kube.CoreV1().Secrets(app.State).Create(t.Context(), backup, metav1.CreateOptions{}))(t)
	app.Expect(terminate, "Interrupted", "restored from a backup", elsewhere.State)
	if job := app.Job(stalled); job.Status != client.JobStatusRunning || len(app.Deployments()) != 1 {
		t.Errorf("the deploy is %+v, or the app is gone", job)
	}
	// The record was never updated, so this is the time that podsvc has read from the API server's answers.
	var record jobs.Record
	if err := json.Unmarshal(backup.Data["record"], &record); err != nil || record.AcceptedAt.Sub(backup.CreationTimestamp.Time).Abs() > jobs.AcceptanceMargin {
		t.Errorf("a job that was stored at %v has the time %v: %v", backup.CreationTimestamp, record.AcceptedAt, err)
	}
}

func TestANamespaceWithoutItsRoleHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	proxy, app, locked := lab.NewProxy(t), steady.NewApp(t), rig.Name("locked")
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.Contains(r.URL.Path, locked+"/pods") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		upstream.ServeHTTP(w, r)
	})
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name+","+locked)
	app.Succeed(app.WaitFor(client.PodWait{For: "terminated"}))
	pods := "/v1/namespaces/" + locked + "/pods"
	if status, body, _ := app.Fetch(t.Context(), pods); status != http.StatusBadGateway || !strings.Contains(body, "may not list pods in namespace "+locked) {
		t.Errorf("its pods: %d %s", status, body)
	}

	proxy.Set(nil)
	rig.Eventually(t, "it is served once it has its Role", func() bool {
		status, _, _ := app.Fetch(t.Context(), pods)
		return status == http.StatusOK
	})
}
