//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// BenchmarkCheck creates a healthy Deployment with a readiness probe, and starts each tool at once to wait for it.
func BenchmarkCheck(b *testing.B) {
	const rounds, rest = 20, 300 * time.Millisecond
	r := start(b, cluster.Simulated)
	s, f, tools := leader(b, r), newFloor(b, r), newRivals(b, r)
	s.settle()
	say("an idle podsvc serve takes %.0f MiB", s.resident())
	commands := [][]string{{r.Binary, "check", "--wait"}, {tools.kubectl, "rollout", "status"}}
	times := make([][]time.Duration, len(commands))
	for round := range 1 + rounds { // The first fills kubectl's cache of the API's kinds.
		for _, way := range rand.Perm(len(commands)) {
			d := rendered(s.App, s.release(fmt.Sprintf("w%d-%d", way, round)))
			time.Sleep(rest)
			took := timed(func() {
				must(b, f.create(d))
				rig.Must(tools.run(b.Context(), commands[way][0], append(commands[way][1:], "-n", d.Namespace, "deployment/"+d.Name)...))(b)
			})
			if round > 0 {
				times[way] = append(times[way], took)
			}
		}
	}
	check, kubectl := ms(quantile(times[0], 0.5)), ms(quantile(times[1], 0.5))
	say("podsvc check --wait %.1f ms, kubectl rollout status %.1f ms: %.2f of it", check, kubectl, check/kubectl)
	b.ReportMetric(check/kubectl, "check/kubectl")
}
