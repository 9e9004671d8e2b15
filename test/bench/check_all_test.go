//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// usage is what a process has taken: seconds, seconds of CPU, and MiB of resident memory at its peak.
type usage struct{ time, cpu, peak float64 }

// BenchmarkCheckAll runs "podsvc check -A" on one release of the large chart, and on ten.
func BenchmarkCheckAll(b *testing.B) {
	const growth, mostMiB = 10, 200
	r := start(b, cluster.Simulated)
	tools := newRivals(b, r)
	checkAll(b, r, 0)
	install := func() {
		namespace := newNamespace(b, r)
		rig.Must(tools.upgrade(b.Context(), namespace, largeChart))(b)
		rig.Must(tools.checkRelease(b.Context(), r.Binary, namespace, 10*time.Minute))(b)
	}
	install()
	small := checkAll(b, r, 1)
	for range growth - 1 {
		install()
	}
	large := checkAll(b, r, growth)

	say("%d times the cluster takes %.1f times the time, %.1f times the CPU and %.1f times the memory", growth, large.time/small.time, large.cpu/small.cpu, large.peak/small.peak)
	if b.ReportMetric(large.peak, "MiB"); large.peak >= mostMiB {
		b.Errorf("podsvc check takes %d MiB or more", mostMiB)
	}
	if b.ReportMetric(large.cpu/small.cpu, "cpu-ratio"); max(large.cpu/small.cpu, large.peak/small.peak) > growth {
		b.Error("podsvc check grows faster than the cluster")
	}
}

// checkAll returns the median times of some runs, and their highest peak.
func checkAll(b *testing.B, r *rig.Rig, releases int) usage {
	const runs, rest, workloadsEach, podsEach = 7, 10 * time.Second, 100, 500
	time.Sleep(rest)
	pods, events := rig.Must(r.Client.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{}))(b), rig.Must(r.Client.CoreV1().Events("").List(b.Context(), metav1.ListOptions{}))(b)
	if len(pods.Items) != releases*podsEach {
		b.Fatalf("%d releases have %d pods", releases, len(pods.Items))
	}
	var times, cpus []float64
	var peak float64
	for range runs {
		var output strings.Builder
		cmd := exec.CommandContext(b.Context(), r.Binary, "check", "-A", "-o", "json", "--kubeconfig", r.Kubeconfig)
		cmd.Stdout, cmd.Stderr = &output, os.Stderr
		used := measure(b, cmd)
		if items := itemsIn(b, output.String()); len(items) != releases*workloadsEach {
			b.Fatalf("of %d releases, podsvc lists %d objects", releases, len(items))
		}
		times, cpus, peak = append(times, used.time), append(cpus, used.cpu), max(peak, used.peak)
	}
	used := usage{quantile(times, 0.5), quantile(cpus, 0.5), peak}
	say("%5d pods and %5d events: %.2f s, %.2f s of CPU, %.0f MiB", len(pods.Items), len(events.Items), used.time, used.cpu, used.peak)
	return used
}

// measure runs a command. It reads the peak while that runs, since the one in a child's rusage counts its parent's memory too.
func measure(b *testing.B, cmd *exec.Cmd) (used usage) {
	began, ended := time.Now(), make(chan error)
	must(b, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // It is gone once the process has ended.
		var kib float64
		if _, line, found := strings.Cut(string(status), "VmHWM:"); found {
			rig.Must(fmt.Sscan(line, &kib))(b)
		}
		used.peak = max(used.peak, kib/1024)
		select {
		case <-time.After(2 * time.Millisecond):
		case err := <-ended:
			must(b, err)
			used.time, used.cpu = time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			return used
		}
	}
}
