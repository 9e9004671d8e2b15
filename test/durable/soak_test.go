//go:build soak

package durable

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

const soakApps, soakJobsEach = 10, 50

// errand is a job of the soak, and what must come of it.
type errand struct {
	request         rig.Request
	outcome, output string
}

// nextErrand picks a job for an app. deployed is whether the app has its Deployment, before and after.
func nextErrand(app *rig.App, n int, deployed *bool) errand {
	version, ifDeployed := fmt.Sprint("v", n), map[bool]string{true: "succeeded", false: "NotFound"}[*deployed]
	switch pick := rand.IntN(20); {
	case pick < 5:
		*deployed = true
		return errand{request: post("deploy", quick(app, version)), outcome: "succeeded"}
	case pick < 7:
		return errand{request: post("deploy", hopeless(app, version)), outcome: "Unschedulable"}
	case pick < 13:
		w, code := quick(app, version), rand.IntN(2)
		w.AppType, w.Args = "run", []string{fmt.Sprint("echo $RELEASE; sleep 1; exit ", code)}
		return errand{post("run", w), []string{"succeeded", "NonZeroExit"}[code], version + "\n"}
	case pick < 15:
		return errand{request: post("scale", client.Scaling{AppType: "web", Replicas: 1 + rand.Int32N(2)}), outcome: ifDeployed}
	case pick < 16:
		return errand{request: post("restart", client.Restart{AppType: "web"}), outcome: ifDeployed}
	case pick < 17:
		w := quick(app, version)
		w.Name, w.AppType = "bare-"+version, "bare"
		return errand{request: post("pods", w), outcome: "succeeded"}
	case pick < 18:
		return errand{request: post("wait", client.PodWait{For: "terminated", Labels: map[string]string{"type": "run"}}), outcome: "succeeded"}
	default:
		*deployed = false
		return errand{request: post("terminate", client.Termination{All: true}), outcome: "succeeded"}
	}
}

// carryOut does as a careful controller would: it repeats each call, on either replica, until it is answered.
func carryOut(app *rig.App, replicas []*rig.Podsvc, request rig.Request, key string) (job client.Job, err error) {
	for deadline := time.Now().Add(10 * time.Minute); !job.Status.Finished(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return job, fmt.Errorf("%s has not finished: %+v", key, job)
		}
		ctx, cancel := context.WithTimeout(app.T.Context(), 6*time.Second)
		if replica := replicas[rand.IntN(len(replicas))]; job.ID == "" {
			_, job, _ = replica.Send(ctx, app.Name, request, key)
		} else if response, unanswered := replica.Client.GetJobWithResponse(ctx, job.ID, &client.GetJobParams{Wait: 3}); unanswered == nil {
			if response.JSON200 != nil {
				job = *response.JSON200
			} else if response.StatusCode() == http.StatusNotFound {
				err = fmt.Errorf("job %s is lost", job.ID)
			}
		}
		if cancel(); err != nil {
			return job, err
		}
	}
	return job, nil
}

func TestSoak(t *testing.T) {
	lab.RequireRealNode(t)
	state, proxy, starts := rig.Name("state"), lab.NewProxy(t), lab.WatchStarts(t, "")
	replicas := []*rig.Podsvc{lab.Serve(t, state, "--kubeconfig", proxy.Kubeconfig), lab.Serve(t, state, "--kubeconfig", proxy.Kubeconfig)}
	var apps []*rig.App
	for range soakApps {
		apps = append(apps, replicas[0].NewApp(t))
	}
	var faults atomic.Int64
	calm := disturb(t, replicas, proxy, rig.Unreliable(0.05, &faults))

	var errands [soakApps][soakJobsEach]errand
	var ended [soakApps][soakJobsEach]client.Job
	var controllers sync.WaitGroup
	for a, app := range apps {
		controllers.Go(func() {
			var deployed bool
			for n := range soakJobsEach {
				var err error
				errands[a][n] = nextErrand(app, n, &deployed)
				if ended[a][n], err = carryOut(app, replicas, errands[a][n].request, fmt.Sprint("errand-", n)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	controllers.Wait()
	disturbances := calm()
	t.Log("disturbances:", disturbances, "and", faults.Load(), "API faults")
	if len(disturbances) == 0 || faults.Load() == 0 {
		t.Error("the soak proves nothing without both disturbances and API faults")
	}
	if t.Failed() {
		return
	}

	runs := 0
	for a, app := range apps {
		for n, want := range errands[a] {
			job := app.Expect(ended[a][n], want.outcome)
			if job.Kind != "run" {
				continue
			}
			if runs++; starts.Of(job.ID) != 1 || app.Output(job) != want.output {
				t.Errorf("run %s started %d pods, and printed %q", job.ID, starts.Of(job.ID), app.Output(job))
			}
		}
		for _, pod := range app.Pods() {
			if pod.Labels["type"] == "run" {
				t.Errorf("pod %s is left", pod.Name)
			}
		}
		for _, secret := range app.Secrets() {
			if strings.HasPrefix(secret.Name, "run-") {
				t.Errorf("Secret %s is left", secret.Name)
			}
		}
	}
	stored := rig.Must(lab.Client.CoreV1().Secrets(state).List(t.Context(), metav1.ListOptions{}))(t).Items
	if want := soakApps*soakJobsEach + runs; len(stored) != want {
		t.Errorf("%d records and outputs are stored, not %d", len(stored), want)
	}
	t.Logf("%d jobs, %d of them runs", soakApps*soakJobsEach, runs)

	// Once the records have expired, no output may be left either.
	lab.Serve(t, state, "--job-ttl", "1s")
	for _, replica := range replicas {
		replica.Process.Kill()
	}
	rig.Eventually(t, "the state namespace is empty", func() bool {
		return len(rig.Must(lab.Client.CoreV1().Secrets(state).List(t.Context(), metav1.ListOptions{Limit: 1}))(t).Items) == 0
	})
}
