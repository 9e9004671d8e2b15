//go:build bench

package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// release is a first deploy of one pod, with a readiness probe and no envs.
func (s *subject) release(appType string) client.Workload {
	w := s.Web(rig.Serve)
	w.AppType = appType
	return w
}

// BenchmarkOneDeploy gives each way a turn in each round, in a new order.
func BenchmarkOneDeploy(b *testing.B) {
	const rounds, rest = 20, 300 * time.Millisecond
	r := start(b, cluster.Simulated)
	s, f, tools := leader(b, r), newFloor(b, r), newRivals(b, r)
	direct := func(deploy func(*appsv1.Deployment) error) func(client.Workload) rollout {
		return func(w client.Workload) rollout {
			d := rendered(s.App, w)
			return func(context.Context) (string, error) { return "", deploy(d) }
		}
	}
	ways := []struct {
		name    string
		prepare func(client.Workload) rollout
	}{
		{"the floor", direct(f.deploy)},
		{"podsvc", func(w client.Workload) rollout {
			return func(context.Context) (string, error) { _, err := s.post("deploy", w, true); return "", err }
		}},
		{"kubectl apply, rollout status", func(w client.Workload) rollout { return tools.withKubectl(rendered(s.App, w), time.Minute) }},
		{"helm install --wait", func(w client.Workload) rollout { return tools.withHelm("install", rendered(s.App, w), time.Minute) }},
		{"a poll each second", direct(f.deployAndPoll)},
	}

	times := make([][]time.Duration, len(ways))
	for round := range 1 + rounds { // The first warms caches and connections.
		for _, way := range rand.Perm(len(ways)) {
			deploy := ways[way].prepare(s.release(fmt.Sprintf("w%d-%d", way, round)))
			time.Sleep(rest)
			if took := timed(func() { rig.Must(deploy(b.Context()))(b) }); round > 0 {
				times[way] = append(times[way], took)
			}
		}
	}
	median := func(way int) float64 { return ms(quantile(times[way], 0.5)) }
	for i, way := range ways {
		say("%-30s %7.1f ms %6.2f times the floor; podsvc takes %.2f of it", way.name, median(i), median(i)/median(0), median(1)/median(i))
	}
	b.ReportMetric(median(1)/median(0), "podsvc/floor")
}

func (f *floor) deployAndPoll(d *appsv1.Deployment) error {
	for err := f.create(d); ; time.Sleep(time.Second) {
		if err != nil {
			return err
		}
		pods, err := f.kube.CoreV1().Pods(d.Namespace).List(f.b.Context(), metav1.ListOptions{LabelSelector: "type=" + d.Labels["type"]})
		if err != nil || slices.ContainsFunc(pods.Items, isReady) {
			return err
		}
	}
}

// BenchmarkBurst gives each burst a namespace of its own, and swaps the order from round to round.
func BenchmarkBurst(b *testing.B) {
	const deploys, rounds = 200, 5
	r := start(b, cluster.Simulated)
	s, f := leader(b, r), newFloor(b, r)
	burst := func(round int, direct bool) time.Duration {
		s.App = s.NewApp(b)
		releases, deployments := make([]client.Workload, deploys), make([]*appsv1.Deployment, deploys)
		for i := range deploys {
			releases[i] = s.release(fmt.Sprintf("t%d-%d", round, i))
			deployments[i] = rendered(s.App, releases[i])
		}
		time.Sleep(5 * time.Second) // The controllers are still at work on the last burst.
		return timed(func() {
			each(b, deploys, deploys, func(i int) (err error) {
				if direct {
					return f.deploy(deployments[i])
				}
				_, err = s.post("deploy", releases[i], true)
				return err
			})
		})
	}
	var ratios []float64
	for round := range rounds {
		took := map[bool]time.Duration{}
		for _, direct := range []bool{round%2 == 0, round%2 != 0} {
			took[direct] = burst(round, direct)
		}
		ratios = append(ratios, ms(took[false])/ms(took[true]))
		say("%d deploys at once: directly %.2f s, podsvc %.2f s, %.2f times", deploys, took[true].Seconds(), took[false].Seconds(), ratios[round])
	}
	b.ReportMetric(quantile(ratios, 0.5), "podsvc/direct")
}
