//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// The most memory, in MiB, that a full store may take: alone, and with 10,000 waits beside it, which is the chart's limit.
const fullStoreMemory, chartMemory = 450, 768

// peak returns the most MiB that the process has had resident.
func (s *subject) peak() float64 {
	status := rig.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID)))(s.b)
	kib, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kib / 1024
}

// reportPeaks gives the peak so far, and that of a new process which takes the jobs over.
func (s *subject) reportPeaks(what string, limit float64) {
	s.settle()
	before := s.peak()
	must(s.b, s.Restart())
	rig.Eventually(s.b, "podsvc leads", s.Leads)
	s.settle()
	say("%s: at most %.0f MiB resident, and %.0f MiB after a restart", what, before, s.peak())
	if max(before, s.peak()) > limit {
		s.b.Errorf("that is over %.0f MiB", limit)
	}
}

// fill posts deploys until the store is full, and returns how many were accepted.
func (s *subject) fill(deploy func(i int) client.Workload) int {
	var accepted atomic.Int64
	var full atomic.Bool
	each(s.b, 2000, 4, func(i int) error {
		if full.Load() {
			return nil
		}
		_, err := s.post("deploy", deploy(i), false)
		switch {
		case err == nil:
			accepted.Add(1)
		case strings.Contains(err.Error(), `"status":429`):
			full.Store(true)
		default:
			return err
		}
		return nil
	})
	if !full.Load() {
		s.b.Fatal("the store never filled")
	}
	return int(accepted.Load())
}

// largest returns a stalled deploy whose body is as large as it may be, and filled with text.
func (s *subject) largest(version string, text func(length int) string) client.Workload {
	w := s.Stalled(version)
	w.Envs = map[string]string{"A": text(130_000), "B": text(130_000)}
	return w
}

func randomText(length int) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(rand.Text())
	}
	return text.String()[:length]
}

func BenchmarkFullOfQueuedRequests(b *testing.B) {
	// The deploys are counted as unfinished jobs too.
	s := leader(b, start(b, cluster.Simulated), "--max-unfinished-jobs", "12000")
	count := s.fill(func(i int) client.Workload {
		if i%2 == 0 {
			return s.largest("v1", func(length int) string { return strings.Repeat("<", length) })
		}
		return s.largest("v1", randomText)
	})
	s.reportPeaks(fmt.Sprint(count, " of the largest deploys, queued"), fullStoreMemory)

	s.App = s.NewApp(b) // The first namespace has no room left.
	s.openWaits(10_000)
	s.reportPeaks("those and 10,000 waits", chartMemory)
}

func BenchmarkFullOfRunningRequests(b *testing.B) {
	s := leader(b, start(b, cluster.Simulated))
	count := s.fill(func(i int) client.Workload {
		w := s.largest(fmt.Sprint("v", i), randomText)
		w.AppType = fmt.Sprint("t", i)
		return w
	})
	rig.Eventually(b, "each has its pod", func() bool { time.Sleep(2 * time.Second); return len(s.Pods()) == count })
	s.reportPeaks(fmt.Sprint(count, " of the largest deploys, running"), fullStoreMemory)
}

// BenchmarkFullOfReplacedSpecs sends small deploys over large Deployments, which each job keeps for its rollback.
func BenchmarkFullOfReplacedSpecs(b *testing.B) {
	const count = 400
	s := leader(b, start(b, cluster.Simulated))
	stalled := func(version string, i int) client.Workload {
		w := s.Stalled(version)
		w.AppType = fmt.Sprint("t", i)
		return w
	}
	each(b, count, 4, func(i int) error {
		d := rendered(s.App, stalled("v1", i))
		d.Spec.Replicas, d.Spec.Template.Spec.Containers[0].Args = new(int32(0)), []string{randomText(500_000)}
		_, err := s.Kube.AppsV1().Deployments(s.Name).Create(b.Context(), d, metav1.CreateOptions{})
		return err
	})
	s.settle()
	each(b, count, 4, func(i int) error {
		_, err := s.post("deploy", stalled("v2", i), false)
		return err
	})
	s.reportPeaks(fmt.Sprint(count, " small deploys over Deployments of 500 kB"), fullStoreMemory)
}

func BenchmarkFullOfOutput(b *testing.B) {
	r := start(b, cluster.Auto)
	r.RequireRealNode(b)
	s := leader(b, r)
	const runs, atOnce = 280, 20
	each(b, runs, atOnce, func(int) error {
		_, err := s.post("run", s.Script("head -c 750000 /dev/urandom | base64; sleep 2"), true)
		return err
	})
	rig.Eventually(b, "the store is full", func() bool { return s.metric("podsvc_jobs_trimmed_total") > 0 })
	s.reportPeaks(fmt.Sprint(runs, " runs with 1 MB of output each"), fullStoreMemory)
	s.openWaits(10_000)
	s.reportPeaks("those and 10,000 waits", chartMemory)
}

// BenchmarkBurstShowsAsRunning times how long after the last of 5,000 waits was accepted one still shows as queued.
func BenchmarkBurstShowsAsRunning(b *testing.B) {
	r := start(b, cluster.Simulated)
	s := leader(b, r)
	follower := serve(b, r, s.State)
	s.startWaits(5000)
	accepted := time.Now()
	for _, replica := range []*subject{s, follower} {
		rig.Eventually(b, "none shows as queued", func() bool {
			_, page, err := replica.Fetch(b.Context(), "/v1/jobs?status=queued&limit=1")
			return err == nil && strings.Contains(page, `"items":[]`)
		})
	}
	say("5,000 waits show as running on both replicas %.1f s after the last was accepted", time.Since(accepted).Seconds())
}
