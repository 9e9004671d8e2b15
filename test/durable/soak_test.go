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

const (
	soakApps, soakJobsEach = 10, 50
	// The soak begins on the last release. That is upgraded once the first app has had so many jobs.
	upgradeAfter = 6
)

// errand is a job of the soak, and what must come of it.
type errand struct {
	request         rig.Request
	outcome, output string
	// superseded are sent first, and must be canceled by the request.
	superseded []rig.Request
}

// nextErrand picks a job for an app. deployed is whether the app has its Deployment, before and after.
func nextErrand(app *rig.App, n int, deployed *bool) errand {
	version, ifDeployed := fmt.Sprint("v", n), map[bool]string{true: "succeeded", false: "NotFound"}[*deployed]
	switch pick := rand.IntN(20); {
	case pick < 2:
		*deployed = true
		fix := quick(app, version)
		fix.Supersede = true
		ahead := []rig.Request{post("deploy", app.Stalled(version+"-stalled")), post("terminate", client.Termination{AppType: "web"})}
		return errand{request: post("deploy", fix), outcome: "succeeded", superseded: ahead}
	case pick < 5:
		*deployed = true
		return errand{request: post("deploy", quick(app, version)), outcome: "succeeded"}
	case pick < 7:
		return errand{request: post("deploy", hopeless(app, version)), outcome: "Unschedulable"}
	case pick < 13:
		w, code := quick(app, version), rand.IntN(2)
		w.AppType, w.Args = "run", []string{fmt.Sprint("echo $RELEASE; sleep 1; exit ", code)}
		return errand{request: post("run", w), outcome: []string{"succeeded", "NonZeroExit"}[code], output: version + "\n"}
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
// It returns once the job has finished or, without await, once it is accepted.
func carryOut(app *rig.App, replicas []*rig.Podsvc, request rig.Request, key string, await bool) (job client.Job, err error) {
	for deadline := time.Now().Add(10 * time.Minute); job.ID == "" || await && !job.Status.Finished(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return job, fmt.Errorf("%s has not finished: %+v", key, job)
		}
		ctx, cancel := context.WithTimeout(app.T.Context(), 6*time.Second)
		if replica := replicas[rand.IntN(len(replicas))]; job.ID == "" {
			status, accepted, refusal := replica.Send(ctx, app.Name, request, key)
			job = accepted
			if status == http.StatusTooManyRequests {
				err = fmt.Errorf("%s was refused for another tenant's jobs: %w", key, refusal)
			}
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

// runErrand returns the errand's job once that has finished, and those that it was to supersede.
func runErrand(app *rig.App, replicas []*rig.Podsvc, e errand, n int) (job client.Job, superseded []client.Job, err error) {
	for i, request := range e.superseded {
		if job, err = carryOut(app, replicas, request, fmt.Sprint("ahead-", n, "-", i), false); err != nil {
			return job, nil, err
		}
		superseded = append(superseded, job)
	}
	job, err = carryOut(app, replicas, e.request, fmt.Sprint("errand-", n), true)
	return job, superseded, err
}

func TestSoak(t *testing.T) {
	lab.RequireRealNode(t)
	state, proxy, starts, old := rig.Name("state"), lab.NewProxy(t), lab.WatchStarts(t, ""), lab.LastRelease(t)
	flags := append([]string{"--kubeconfig", proxy.Kubeconfig}, tightLimits...)
	replicas := []*rig.Podsvc{lab.ServeBinary(t, old, state, flags...), lab.ServeBinary(t, old, state, flags...)}
	var apps []*rig.App
	for range soakApps {
		apps = append(apps, replicas[0].NewApp(t))
	}
	var faults atomic.Int64
	noisy, upgrade := replicas[0].NewApp(t), &upgrade{binary: lab.Binary, done: make(chan struct{})}
	calm := disturb(t, replicas, proxy, rig.Unreliable(0.05, &faults), upgrade)
	stopNoise := makeNoise(noisy, replicas, upgrade.done)

	var superseded [soakApps][]client.Job
	var errands [soakApps][soakJobsEach]errand
	var ended [soakApps][soakJobsEach]client.Job
	var controllers sync.WaitGroup
	for a, app := range apps {
		controllers.Go(func() {
			var deployed bool
			for n := range soakJobsEach {
				if n == upgradeAfter {
					upgrade.due.Store(true)
				}
				errands[a][n] = nextErrand(app, n, &deployed)
				job, ahead, err := runErrand(app, replicas, errands[a][n], n)
				if ended[a][n], superseded[a] = job, append(superseded[a], ahead...); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	controllers.Wait()
	noise, disturbances := stopNoise(), calm()
	t.Logf("the noisy tenant had %d jobs accepted, and %d refused", noise.accepted, noise.refused)
	t.Log("disturbances:", disturbances, "and", faults.Load(), "API faults")
	if len(disturbances) == 0 || faults.Load() == 0 {
		t.Error("the soak proves nothing without both disturbances and API faults")
	}
	if status, _, _ := noisy.Fetch(t.Context(), "/v1/jobs/"+noise.first.ID); noise.refused == 0 || status != http.StatusNotFound {
		t.Errorf("the soak proves nothing unless the noisy tenant has reached both limits; its first job has status %d", status)
	}
	if t.Failed() {
		return
	}

	var runs, canceled int
	for a, app := range apps {
		for _, job := range superseded[a] {
			canceled++
			log := app.LogText(app.Expect(job, "canceled"))
			if job.Kind == "terminate" && !strings.Contains(log, "before its turn") && !strings.Contains(log, "had changed nothing") {
				t.Errorf("the superseded job %s has acted:\n%s", job.ID, log)
			}
		}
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
	stored := rig.Must(lab.Client.CoreV1().Secrets(state).List(t.Context(), metav1.ListOptions{LabelSelector: "podsvc.io/namespace!=" + noisy.Name}))(t).Items
	if want := soakApps*soakJobsEach + canceled + runs; len(stored) != want || canceled == 0 {
		t.Errorf("%d records and outputs are stored, not %d", len(stored), want)
	}
	t.Logf("%d jobs, %d of them runs, and %d more that were superseded", soakApps*soakJobsEach, runs, canceled)

	// Once the records have expired, no output may be left either.
	lab.Serve(t, state, "--job-ttl", "1s")
	for _, replica := range replicas {
		replica.Process.Kill()
	}
	rig.Eventually(t, "the state namespace is empty", func() bool {
		return len(rig.Must(lab.Client.CoreV1().Secrets(state).List(t.Context(), metav1.ListOptions{Limit: 1}))(t).Items) == 0
	})
}
