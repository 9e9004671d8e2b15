package durable

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestAnUnreliableAPIServerChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		if s.cancelWhen != nil {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			if t.Parallel(); s.needsNode {
				lab.RequireRealNode(t)
			}
			app := steady.NewApp(t)
			request, proxy := s.prepare(app), lab.NewProxy(t)
			proxy.Set(rig.Unreliable(0.3, new(atomic.Int64)))
			app.Podsvc = lab.Serve(t, rig.Name("state"), "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name)
			var job client.Job
			rig.Eventually(t, "the job is accepted", func() bool {
				_, job, _ = app.Send(t.Context(), app.Name, request, "the-key")
				return job.ID != ""
			})
			rig.Eventually(t, "the job has finished", func() bool {
				response := rig.Must(app.Client.GetJobWithResponse(t.Context(), job.ID, &client.GetJobParams{Wait: 10}))(t)
				return response.JSON200 != nil && response.JSON200.Status.Finished()
			})
			proxy.Set(nil)
			app.Expect(job, s.outcome)
		})
	}
}

// The deadline passes during the outage, and the pod gets ready in it or soon after.
func TestAnOutageDecidesNothing(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	proxy := lab.NewProxy(t)
	app := ownPodsvc(t, "--kubeconfig", proxy.Kubeconfig)
	w := app.Web("sleep 18; " + rig.Serve)
	w.DeployTimeout = 15
	job := app.Until(app.Deploy(w), "it has a deadline", func(job client.Job) bool { return !job.Deadline.IsZero() })

	proxy.Set(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	proxy.Disconnect()
	for time.Now().Before(job.Deadline) {
		refused := rig.Must(app.Client.DeployWithResponse(t.Context(), app.Name, nil, w))(t)
		if refused.StatusCode() != http.StatusServiceUnavailable || refused.HTTPResponse.Header.Get("Retry-After") == "" {
			t.Fatalf("a start during the outage: %d %s", refused.StatusCode(), refused.Body)
		}
	}
	if status, _, err := app.Fetch(t.Context(), "/healthz"); status != http.StatusOK || app.Job(job).Status != client.JobStatusRunning {
		t.Errorf("during the outage: /healthz %d, %v; the job is %s", status, err, app.Job(job).Status)
	}
	proxy.Set(nil)
	app.Succeed(job)
}
