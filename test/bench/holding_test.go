//go:build bench

package bench

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// submitters is how many clients start the jobs of a benchmark that does not time that.
const submitters = 32

// openWaits is startWaits, and returns once all are stored as running.
func (s *subject) openWaits(count int) []string {
	defer s.settle()
	return s.startWaits(count)
}

// startWaits starts waits that each have a selector of their own.
func (s *subject) startWaits(count int) (ids []string) {
	ids, batch := make([]string, count), rig.Name("w")
	each(s.b, count, submitters, func(i int) error {
		labels := map[string]string{"type": "web", "version": fmt.Sprint(batch, i)}
		job, err := s.post("wait", client.PodWait{For: "ready", Labels: labels, Timeout: 3600}, false)
		ids[i] = job.ID
		return err
	})
	return ids
}

// atRest reports what the open jobs cost while nothing happens. Go collects
// garbage every two minutes even then, so the window has one collection forced into it.
func (s *subject) atRest(what string, open int) {
	const window = 30 * time.Second
	if running := s.metric("podsvc_jobs_active", `status="running"`); int(running) != open {
		s.b.Fatalf("%v jobs are running, not %d", running, open)
	}
	resident, calls, cpu := s.resident(), s.calls(), s.cpu()
	must(s.b, s.get(s.pprof+"heap?gc=1", io.Discard))
	time.Sleep(window)
	cpu, calls = s.cpu()-cpu, s.calls()-calls
	say("%s: %.0f MiB resident, %.2f%% of a core, %.2f API calls a second",
		what, max(resident, s.resident()), 100*cpu.Seconds()/window.Seconds(), calls/window.Seconds())
}

func BenchmarkOpenWaits(b *testing.B) {
	r := start(b, cluster.Simulated)
	s := leader(b, r)
	s.atRest("no jobs", 0)
	ids := s.openWaits(5000)
	s.atRest("5,000 waits", 5000)
	// A sleeping job's stack shrinks to 8 KiB unless its frames are large. The next size is 16.
	if kib := s.metric("go_memstats_stack_inuse_bytes") / 5000 / 1024; kib > 12 {
		b.Errorf("a sleeping job keeps %.1f KiB of stack; make the frames between its runner and its sleep smaller", kib)
	}
	s.reading("a job", func() string { return "/v1/jobs/" + ids[rand.IntN(len(ids))] })

	next := serve(b, r, s.State)
	next.takeOver(s, len(ids))
	next.openWaits(5000)
	next.atRest("10,000 waits", 10_000)
}

func BenchmarkOpenDeploys(b *testing.B) {
	const deploys = 1000
	s := leader(b, start(b, cluster.Simulated))
	each(b, deploys, submitters, func(i int) error {
		w := s.Stalled("v1")
		w.AppType = fmt.Sprint("t", i)
		_, err := s.post("deploy", w, false)
		return err
	})
	rig.Eventually(b, "each has its pod", func() bool { time.Sleep(2 * time.Second); return len(s.Pods()) == deploys })
	s.settle()
	s.atRest("1,000 deploys, each waiting on its pod", deploys)
}

// reading has eight clients ask for a path or for /healthz, at random.
func (s *subject) reading(what string, path func() string) {
	const clients, requests = 8, 100_000
	var (
		mu    sync.Mutex
		times = map[bool][]time.Duration{}
	)
	gets := s.metric("podsvc_kube_requests_total", `method="GET"`)
	each(s.b, clients, clients, func(int) (err error) {
		for i := 0; i < requests/clients && err == nil; i++ {
			isPath, url := rand.IntN(2) == 0, s.URL+"/healthz"
			if isPath {
				url = s.URL + path()
			}
			took := timed(func() { err = s.get(url, io.Discard) })
			mu.Lock()
			times[isPath] = append(times[isPath], took)
			mu.Unlock()
		}
		return err
	})
	read, health := ms(quantile(times[true], 0.99)), ms(quantile(times[false], 0.99))
	say("reading %s: p99 %.2f ms, /healthz %.2f ms, %.2f times; %v API reads for %d requests",
		what, read, health, read/health, s.metric("podsvc_kube_requests_total", `method="GET"`)-gets, len(times[true]))
}

// takeOver stops the leader, and times this replica from the Lease's acquireTime.
func (s *subject) takeOver(from *subject, open int) {
	versions := func() map[string]string {
		found := map[string]string{}
		for _, secret := range rig.Must(s.Kube.CoreV1().Secrets(s.State).List(s.b.Context(), metav1.ListOptions{}))(s.b).Items {
			found[secret.Name] = secret.ResourceVersion
		}
		return found
	}
	before := versions()
	from.Process.Terminate(rig.WaitLimit)
	for int(s.metric("podsvc_jobs_active", `status="running"`)) < open {
		time.Sleep(20 * time.Millisecond)
	}
	watched := time.Now()
	lease := rig.Must(s.Kube.CoordinationV1().Leases(s.State).Get(s.b.Context(), "podsvc", metav1.GetOptions{}))(s.b)
	s.settle()
	written := versions()
	maps.DeleteFunc(written, func(id, version string) bool { return before[id] == version })
	say("taking over %d jobs: %.2f s from gaining the Lease, %d records written", open, watched.Sub(lease.Spec.AcquireTime.Time).Seconds(), len(written))
}
