//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// wholeApp returns a first release of five types like that of BenchmarkOneDeploy, and their Deployments.
func (s *subject) wholeApp() (release client.Release, deployments []*appsv1.Deployment) {
	release = client.Release{Version: "v1", Image: s.Image, Processes: map[string]client.Process{}, WatchSeconds: new(int32(0))}
	for range 5 {
		w := s.release(rig.Name("t"))
		release.Processes[w.AppType] = client.Process{
			Command: w.Command, Args: w.Args, Healthcheck: w.Healthcheck, PodTerminationGracePeriodSeconds: w.PodTerminationGracePeriodSeconds,
		}
		deployments = append(deployments, rendered(s.App, w))
	}
	return release, deployments
}

// BenchmarkRelease gives each way a turn in each round, in a new order and a new namespace.
func BenchmarkRelease(b *testing.B) {
	const rounds, rest = 20, 500 * time.Millisecond
	const direct, podsvc, helm, plan = 0, 1, 2, 3
	r := start(b, cluster.Simulated)
	s, f, tools := leader(b, r), newFloor(b, r), newRivals(b, r)
	var times [4][]time.Duration
	for round := range 1 + rounds { // The first warms caches and connections.
		for _, way := range rand.Perm(len(times)) {
			s.App = s.NewApp(b)
			release, deployments := s.wholeApp()
			chart, _ := tools.chart(deployments...)
			time.Sleep(rest)
			took := timed(func() {
				switch way {
				case direct:
					each(b, len(deployments), len(deployments), func(i int) error { return f.deploy(deployments[i]) })
				case podsvc:
					rig.Must(s.post("releases", release, true))(b)
				case helm:
					rig.Must(tools.run(b.Context(), tools.helm, "upgrade", "--install", "--wait", "app", chart, "-n", s.Name))(b)
				case plan:
					must(b, s.plan(release))
				}
			})
			if round > 0 {
				times[way] = append(times[way], took)
			}
		}
	}
	median := func(way int) float64 { return ms(quantile(times[way], 0.5)) }
	say("5 types: directly %.0f ms, podsvc %.0f ms, helm %.0f ms; podsvc takes %.2f times the first and %.2f of the last",
		median(direct), median(podsvc), median(helm), median(podsvc)/median(direct), median(podsvc)/median(helm))
	say("their plan: %.0f ms, which is %.2f of podsvc's release", median(plan), median(plan)/median(podsvc))
	b.ReportMetric(median(podsvc)/median(direct), "podsvc/direct")
	b.ReportMetric(median(podsvc)/median(helm), "podsvc/helm")
	b.ReportMetric(median(plan)/median(podsvc), "plan/podsvc")
}

// plan fails unless the plan has each process type and no problem, since one that stops early would be quicker.
func (s *subject) plan(release client.Release) error {
	response, err := s.http.Post(s.URL+"/v1/namespaces/"+s.Name+"/plan", "application/json", bytes.NewReader(spec.Encode(release)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var plan client.Plan
	if err := json.NewDecoder(response.Body).Decode(&plan); err != nil || len(plan.Processes) != len(release.Processes) || len(plan.Problems) > 0 {
		return errors.Join(err, fmt.Errorf("the plan is %s: %+v", response.Status, plan))
	}
	return nil
}

// BenchmarkWatch counts the calls of a release in its watch, beside those of an idle podsvc, which only renews its Lease.
func BenchmarkWatch(b *testing.B) {
	const window = 20 * time.Second
	s := leader(b, start(b, cluster.Simulated))
	calls := func() string {
		s.settle()
		all, renewals := s.calls(), s.metric("podsvc_kube_requests_total", `method="PUT"`)
		time.Sleep(window)
		renewals = s.metric("podsvc_kube_requests_total", `method="PUT"`) - renewals
		return fmt.Sprintf("%.0f updates and %.0f other calls", renewals, s.calls()-all-renewals)
	}
	idle := calls()
	release, _ := s.wholeApp()
	release.WatchSeconds = new(int32(600))
	s.Until(rig.Must(s.post("releases", release, false))(b), "it is watching", func(job client.Job) bool { return job.Stage == "watching" })
	say("in %s: %s with no job, and %s with a release in its watch", window, idle, calls())
}
