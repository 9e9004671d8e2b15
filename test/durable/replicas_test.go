package durable

import (
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestAnotherReplicaTakesOver(t *testing.T) {
	t.Parallel()
	for how, stop := range map[string]func(*rig.App){
		"after a kill":  func(app *rig.App) { app.Process.Kill() },
		"after SIGTERM": func(app *rig.App) { app.Process.Terminate(rig.WaitLimit) },
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			leader := ownPodsvc(t)
			other := replicaOf(leader)
			job := other.Until(other.Deploy(other.Stalled("v1")), "it is blocked", blocked)
			if leader.Job(job).ID != job.ID || other.Leads() {
				t.Fatal("want one leader, and both replicas to know the job")
			}
			next := other.Deploy(quick(other, "v2"))

			stopped := time.Now()
			stop(leader)
			rig.Eventually(t, "the other leads", other.Leads)
			t.Logf("the takeover took %.1f s", time.Since(stopped).Seconds())
			if job = other.Job(job); job.Status != client.JobStatusRunning || len(other.Deployments()) != 1 {
				t.Errorf("losing the leader ended the job or rolled it back: %+v", job)
			}
			other.Expect(other.Cancel(job), "canceled")
			other.Succeed(next)
		})
	}
}

func TestALeaderThatWasPausedWritesNoMore(t *testing.T) {
	t.Parallel()
	proxy := lab.NewProxy(t)
	paused := ownPodsvc(t, "--kubeconfig", proxy.Kubeconfig)
	other := replicaOf(paused)
	// Its grace runs out during the pause, so on waking it has a verdict and a rollback to write.
	w := paused.Stalled("v1")
	w.Grace.Unschedulable = new(int32(12))
	job := other.Until(paused.Deploy(w), "it is blocked", blocked)
	if err := syscall.Kill(paused.PID, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the other leads", other.Leads)

	var stale atomic.Int64
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if nameOfWrite(r) != "" {
			stale.Add(1)
		}
		upstream.ServeHTTP(w, r)
	})
	if err := syscall.Kill(paused.PID, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "it has stepped down", func() bool { return !paused.Leads() })
	paused.Expect(job, "Unschedulable")
	if stale.Load() > 0 {
		t.Errorf("it made %d writes after its Lease had run out", stale.Load())
	}

	other.Process.Terminate(rig.WaitLimit)
	paused.Succeed(paused.Deploy(quick(paused, "v2")))
}

func TestOneKeyIsOneJobAcrossReplicasAndRestarts(t *testing.T) {
	t.Parallel()
	first := ownPodsvc(t)
	replicas := []*rig.App{first, replicaOf(first)}
	request := post("deploy", quick(first, "v1"))
	jobs := make([]client.Job, 8)
	var sends sync.WaitGroup
	for i := range jobs {
		sends.Go(func() {
			var err error
			if _, jobs[i], err = replicas[i%2].Send(t.Context(), first.Name, request, "release-1"); err != nil {
				t.Error(err)
			}
		})
	}
	sends.Wait()
	first.Succeed(jobs[0])
	if err := first.Restart(); err != nil {
		t.Fatal(err)
	}
	_, again, err := first.Send(t.Context(), first.Name, request, "release-1")
	for _, job := range append(jobs, again) {
		if job.ID != jobs[0].ID || err != nil {
			t.Errorf("got job %s beside %s; error %v", job.ID, jobs[0].ID, err)
		}
	}
	if status, _, _ := first.Send(t.Context(), first.Name, post("deploy", quick(first, "v2")), "release-1"); status != http.StatusUnprocessableEntity {
		t.Errorf("the key with another request: %d", status)
	}
}

func TestAReplicaThatDoesNotLeadStreamsARun(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	leader := ownPodsvc(t)
	other := replicaOf(leader)
	job := other.Run(other.Script("echo begin; sleep 4; echo end; sleep 1"))
	go func() {
		_, _ = other.Client.GetJobWithResponse(t.Context(), job.ID, &client.GetJobParams{Wait: 2})
		leader.Process.Terminate(rig.WaitLimit)
	}()
	streamed := rig.Must(other.Client.GetJobOutputWithResponse(t.Context(), job.ID, &client.GetJobOutputParams{Follow: true}))(t)
	if stored := other.Output(other.Succeed(job)); string(streamed.Body) != "begin\nend\n" || stored != "begin\nend\n" {
		t.Errorf("streamed %q, stored %q", streamed.Body, stored)
	}
}
