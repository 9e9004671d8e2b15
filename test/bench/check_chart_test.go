//go:build bench

package bench

import (
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

const onePodEach = "--set=kinds.Deployment.replicas=1,kinds.StatefulSet.replicas=1"

// BenchmarkCheckBesideHelm has both tools wait for the same install of 100 workloads. Each is behind
// a proxy of its own, and is timed from when helm has written all objects.
func BenchmarkCheckBesideHelm(b *testing.B) {
	// The first is what helm 4 means by --wait, and the second what helm 3 did.
	for _, strategy := range []string{"watcher", "legacy"} {
		b.Run(strategy, func(b *testing.B) { checkBesideHelm(b, "--wait="+strategy) })
	}
}

func checkBesideHelm(b *testing.B, wait string) {
	const rounds, rest, statefulSets, mostCalls = 3, 3 * time.Second, 25, 40
	r := start(b, cluster.Simulated)
	ours, theirs, manifest := newRivals(b, r), newRivals(b, r), filepath.Join(b.TempDir(), "manifest.yaml")
	must(b, os.WriteFile(manifest, []byte(rig.Must(ours.run(b.Context(), ours.helm, "template", "app", largeChart, onePodEach))(b)), 0o644))

	var shares []float64
	var calls []int
	for range rounds {
		namespace, ourCalls, theirCalls := newNamespace(b, r), countCalls(b, r, &ours), countCalls(b, r, &theirs)
		time.Sleep(rest)
		var helmEnded time.Time
		var install errgroup.Group
		install.Go(func() error {
			_, err := theirs.upgrade(b.Context(), namespace, largeChart, onePodEach, wait)
			helmEnded = time.Now()
			return err
		})
		rig.Eventually(b, "helm has written the StatefulSets, which come last", func() bool {
			return len(rig.Must(r.Client.AppsV1().StatefulSets(namespace).List(b.Context(), metav1.ListOptions{}))(b).Items) == statefulSets
		})
		began := time.Now()
		report := rig.Must(ours.run(b.Context(), r.Binary, "check", "-n", namespace, "-f", manifest, "--wait", "-o", "json"))(b)
		check := time.Since(began)
		must(b, install.Wait())
		helm := helmEnded.Sub(began)
		if items := itemsIn(b, report); len(items) != largeChartObjects {
			b.Fatalf("podsvc has judged %d objects", len(items))
		}
		made, byName := ourCalls()
		helmMade, _ := theirCalls()
		say("podsvc check %.2f s and %d calls, helm %.2f s and %d calls, its writes among them; podsvc's: %v", check.Seconds(), made, helm.Seconds(), helmMade, byName)
		shares, calls = append(shares, check.Seconds()/helm.Seconds()), append(calls, made)
	}
	share := quantile(shares, 0.5)
	say("podsvc check ends after %.2f of helm's time (%.2f to %.2f), with %d to %d API calls", share, slices.Min(shares), slices.Max(shares), slices.Min(calls), slices.Max(calls))
	if b.ReportMetric(share, "check/helm"); slices.Min(shares) < 0 || share > 1 {
		b.Error("podsvc check ends later than helm")
	}
	if slices.Max(calls) > mostCalls {
		b.Errorf("podsvc check makes over %d calls", mostCalls)
	}
}

// countCalls puts a new proxy in front of some tools. The function that it returns counts their requests, watches included.
func countCalls(b *testing.B, r *rig.Rig, tools *rivals) func() (all int, byName map[string]int) {
	var mu sync.Mutex
	proxy, total, counts := r.NewProxy(b), 0, map[string]int{}
	tools.kubeconfig = proxy.Kubeconfig
	proxy.Set(func(w http.ResponseWriter, request *http.Request, upstream http.Handler) {
		name := path.Base(request.URL.Path)
		if rig.IsWatch(request) {
			name = "watches"
		}
		mu.Lock()
		total++
		counts[name]++
		mu.Unlock()
		upstream.ServeHTTP(w, request)
	})
	return func() (int, map[string]int) {
		mu.Lock()
		defer mu.Unlock()
		return total, maps.Clone(counts)
	}
}
