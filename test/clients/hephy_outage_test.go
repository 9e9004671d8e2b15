//go:build clients

package clients

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// neverReady makes a release whose pods run, and fail it only at its deadline.
func neverReady(seconds int) object {
	probe := object{"tcpSocket": object{"port": 1}, "initialDelaySeconds": 0}
	return object{"healthcheck": object{"readinessProbe": probe}, "deploy_timeout": seconds}
}

func (h *hephy) lastJob() client.Job {
	return rig.Must(h.Client.ListJobsWithResponse(h.T.Context(), &client.ListJobsParams{Namespace: h.Name}))(h.T).JSON200.Items[0]
}

// inProgress is what Hephy asks before each release, and before it deploys an app at its boot.
func (h *hephy) inProgress() bool {
	return h.succeeds(h.send("deployment.in_progress", object{"name": h.Name + "-web"}))[0] == true
}

func (h *hephy) hasVersion(version string) {
	h.T.Helper()
	if versions := h.Versions(); !slices.Equal(versions, []string{version}) {
		h.T.Errorf("the Deployments have %v, and Hephy's database has %s", versions, version)
	}
}

// diesDuring kills the controller once a release has a pod beside the old one.
func (h *hephy) diesDuring(version string, changes object) {
	h.begin("deploy", "web", version, rig.Idle, changes)
	rig.Eventually(h.T, "the rollout has begun", func() bool {
		return h.Versions()[0] == version && h.Deployments()[0].Status.UpdatedReplicas == 1
	})
	_ = h.process.Process.Kill()
}

func TestHephyGoesOnAfterDyingInAGoodRelease(t *testing.T) {
	h := newHephy(realApp(t))
	h.succeeds(h.call("deploy", "web", "v2", rig.Idle, nil))
	h.diesDuring("v3", nil)

	boot := bootHephy(h.App)
	if boot.inProgress() {
		t.Error("the boot skips the app, and so leaves its Service as it was")
	}
	pods := h.podsOf("web")
	boot.succeeds(boot.call("deploy", "web", "v3", rig.Idle, nil))
	if h.hasVersion("v3"); len(pods) != 1 || !slices.Equal(h.podsOf("web"), pods) {
		t.Errorf("the pods were %v, and are %v", pods, h.podsOf("web"))
	}
}

func TestHephyGoesOnAfterDyingInABadRelease(t *testing.T) {
	h := newHephy(realApp(t))
	h.succeeds(h.call("deploy", "web", "v2", rig.Idle, nil))
	serving := h.LivePods()[0]
	h.diesDuring("v3", neverReady(600))

	h = newHephy(h.App)
	if !h.inProgress() {
		t.Error("a second release may begin during the first")
	}
	h.Ended(h.Cancel(h.lastJob()))
	h.hasVersion("v3")
	if !bootHephy(h.App).inProgress() {
		t.Error("the boot points the Service at the port of the bad release")
	}
	h.succeeds(h.send("pod.delete", object{"name": serving.Name})) // As cleanup_old does.
	if !slices.Contains(h.podsOf("web"), serving.UID) {
		t.Error("the only pod that serves was deleted")
	}
	if h.inProgress() {
		t.Error("the release that mends the app is refused")
	}
	h.succeeds(h.call("deploy", "web", "v4", rig.Idle, nil))
	h.hasVersion("v4")
}

// The controller has died after going back, and before it marked the release as failed.
func TestHephysBootOutlivesAReleaseThatFails(t *testing.T) {
	boot := bootHephy(realApp(t))
	boot.succeeds(boot.call("deploy", "web", "v2", rig.Idle, nil))
	serving := boot.podsOf("web")[0]
	boot.succeeds(boot.call("deploy", "web", "v3", rig.Idle, neverReady(1)))
	boot.process.log.await(t, "has not reached the current release: deploy web v3 failed")
	if boot.hasVersion("v3"); !slices.Contains(boot.podsOf("web"), serving) {
		t.Error("the only pod that serves was deleted")
	}
}

// outage stands between Hephy and podsvc. While it is on no answer comes, though a request to start a job still gets through.
func outage(app *rig.App) (on *atomic.Bool, env []string) {
	on = new(atomic.Bool)
	upstream := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(app.URL))(app.T))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !on.Load() {
			upstream.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/v1/namespaces/") {
			upstream.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	}))
	app.T.Cleanup(proxy.Close)
	return on, []string{"PODSVC_SERVER=" + proxy.URL, "RETRY_FOR=2"}
}

func TestHephyGoesBackWhilePodsvcIsAway(t *testing.T) {
	app := realApp(t)
	away, env := outage(app)
	h := newHephy(app, env...)
	h.succeeds(h.call("deploy", "web", "v2", rig.Idle, nil))
	serving := h.LivePods()[0]

	away.Store(true)
	_, exception := h.call("deploy", "web", "v3", rig.Idle, neverReady(600))
	contains(t, exception, "gave up on podsvc")
	rig.Eventually(t, "the job has written its release", func() bool { return h.Versions()[0] == "v3" })
	h.succeeds(h.call("deploy", "web", "v2", rig.Idle, nil))
	h.hasVersion("v2")
	_, exception = h.send("pod.delete", object{"name": serving.Name})
	contains(t, exception, "KubeHTTPException 502", "cannot delete pod")

	away.Store(false)
	h.Ended(h.lastJob())
	if h.hasVersion("v2"); !slices.Contains(h.podsOf("web"), serving.UID) {
		t.Error("the pod that served was replaced")
	}
	h.succeeds(h.call("deploy", "web", "v4", rig.Idle, nil))
}

// Here the job writes its release only after Hephy's own rollback has found nothing to do.
func TestHephyCancelsAndUndoesAJobThatItHasGivenUp(t *testing.T) {
	app := realApp(t)
	away, env := outage(app)
	h := newHephy(app, env...)
	giveUp := func(method, version string, changes object, written func() bool) client.Job {
		t.Helper()
		away.Store(true)
		_, exception := h.call(method, map[string]string{"deploy": "web", "run": "run"}[method], version, rig.Idle, changes)
		contains(t, exception, "gave up on podsvc")
		rig.Eventually(t, "the job has written its objects", written)
		away.Store(false)
		return h.Ended(h.lastJob())
	}

	h.Expect(giveUp("deploy", "v2", neverReady(600), func() bool { return len(h.Deployments()) == 1 }), "canceled")
	rig.Eventually(t, "the first Deployment is gone", func() bool { return len(h.Deployments()) == 0 })

	h.succeeds(h.call("deploy", "web", "v3", rig.Idle, nil))
	h.Succeed(giveUp("deploy", "v4", nil, func() bool { return rig.Outcome(h.lastJob()) == "succeeded" }))
	rig.Eventually(t, "the release that came too late is undone", func() bool { return h.Versions()[0] == "v3" })

	h.Expect(giveUp("run", "v3", nil, func() bool { return len(h.podsOf("run")) == 1 }), "canceled")
}
