package durable

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// jobFaults makes the API server unreliable, and counts the faults that hit a
// job's own writes. A job makes so few that chance alone could spare them all, so
// the first attempt at each of them always fails.
type jobFaults struct {
	// attempted holds the names of the writes that have been seen.
	attempted sync.Map
	// onRecord counts the faults on updates of the job's record, and onApp those
	// on writes in the app's namespace.
	onRecord, onApp atomic.Int64
}

func (f *jobFaults) intercept(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	// Faults on watches, reads, the Lease and the job's submission are not counted.
	write, share, count := nameOfWrite(r), 0.3, new(atomic.Int64)
	if strings.HasPrefix(write, "PUT record") {
		count = &f.onRecord
	} else if write != "" && !strings.Contains(r.URL.Path, "/namespaces/state-") {
		count = &f.onApp
	}
	if _, again := f.attempted.LoadOrStore(write, true); write != "" && !again {
		share = 1
	}
	rig.Unreliable(share, count)(w, r, upstream)
}

func TestAnUnreliableAPIServerChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		// The other scenarios with a config have no kind of write that the first lacks.
		if s.cancelWhen != nil || s.password != "" && s.name != "config" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			if t.Parallel(); s.needsNode {
				lab.RequireRealNode(t)
			}
			app := steady.NewApp(t)
			request, proxy := s.prepare(app), lab.NewProxy(t)
			var faults jobFaults
			proxy.Set(faults.intercept)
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
			if onRecord, onApp := faults.onRecord.Load(), faults.onApp.Load(); onRecord == 0 || onApp == 0 && !s.changesNothing {
				t.Errorf("want faults on both kinds of write; %d hit the job's record, and %d the app's objects", onRecord, onApp)
			}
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
