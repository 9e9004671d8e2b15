package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// proxiedApp has a podsvc of its own, whose calls about the app go through intercept.
func proxiedApp(t *testing.T, intercept rig.Intercept) *rig.App {
	app, proxy := newApp(t), lab.NewProxy(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name)
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.Contains(r.URL.Path, app.Name) && !rig.IsWatch(r) {
			intercept(w, r, upstream)
		} else {
			upstream.ServeHTTP(w, r)
		}
	})
	return app
}

func TestAWriteThatLandsIsNoFailureThoughItsAnswerIs500(t *testing.T) {
	app := proxiedApp(t, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			upstream.ServeHTTP(w, r)
			return
		}
		upstream.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusInternalServerError)
	})
	w := app.Web(rig.Serve)
	w.Envs, w.Replicas = map[string]string{"A": "b"}, new(int32(2))
	app.Succeed(app.Deploy(w))
	w.Version, w.Replicas = "v2", new(int32(1))
	app.Succeed(app.Deploy(w))
	app.Succeed(app.Scale(client.Scaling{AppType: "web"}))
	app.Succeed(app.RestartType(client.Restart{AppType: "web"}))
	w.Name = "one"
	app.Succeed(app.Create(w))
	app.Succeed(app.DeletePod("one", client.DeletePodParams{}))
	app.Succeed(app.Terminate(client.Termination{All: true}))
}

func TestAJobEndsIfItsConfirmingReadIsRefused(t *testing.T) {
	app := proxiedApp(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "no role allows this", http.StatusForbidden)
	})
	app.Expect(app.WaitFor(client.PodWait{For: "terminated"}), "Rejected", "no role allows this")
}

func TestADeploymentThatIsTooLargeToStoreIsRejected(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Version, w.Replicas, w.Grace.Config, w.Envs = strings.Repeat("v", 60), new(int32(0)), new(int32(1)), map[string]string{}
	for n := range 18_000 {
		w.Envs[fmt.Sprint("E", n)] = "1"
	}
	app.Expect(app.Deploy(w), "Rejected", "too large")
}

func TestACanceledDeployToFewerPodsHasStoppedNone(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Replicas = new(int32(2))
	app.Succeed(app.Deploy(w))
	w = app.Stalled("v2")
	w.Replicas = new(int32(1))
	app.Expect(app.Cancel(app.Until(app.Deploy(w), "it is blocked", blockedBy("Unschedulable"))), "canceled")
	if left := len(app.LivePods()); left != 2 {
		t.Errorf("%d pods are left", left)
	}
}
