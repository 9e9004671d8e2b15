//go:build bench

package bench

import (
	"fmt"
	"io"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// tenfold loads a new podsvc with n of something, and another with ten times that.
// Memory is the live heap and stacks above those of an idle one; resident memory grows less.
func tenfold(b *testing.B, what string, n int, load func(s *subject, n int)) {
	r := start(b, cluster.Simulated)
	var cpu, memory [2]float64
	for i, n := range []int{n, 10 * n} {
		s := leader(b, r, "--heritage", fmt.Sprint("size-", n))
		rig.Must(s.post("deploy", s.release("warm"), true))(b)
		idle, began := s.live(), s.cpu()
		load(s, n)
		cpu[i] = (s.cpu() - began).Seconds()
		resident := s.resident()
		memory[i] = s.live() - idle
		say("%6d %s: %.2f s of CPU, %.1f MiB more live, %.0f MiB resident", n, what, cpu[i], memory[i], resident)
		s.Process.Kill()
	}
	b.ReportMetric(cpu[1]/cpu[0], "cpu-ratio")
	b.ReportMetric(memory[1]/memory[0], "memory-ratio")
}

func BenchmarkTenfoldJobs(b *testing.B) {
	tenfold(b, "open waits", 500, func(s *subject, n int) { s.openWaits(n) })
}

func BenchmarkTenfoldPods(b *testing.B) {
	tenfold(b, "pods of one deploy", 300, func(s *subject, n int) {
		w := s.release("web")
		w.Replicas, w.DeployTimeout = new(int32(n)), 600
		rig.Must(s.post("deploy", w, true))(b)
	})
}

// The CPU is that of running the jobs, and of listing them as a dashboard would.
func BenchmarkTenfoldRecords(b *testing.B) {
	tenfold(b, "finished jobs", 2000, func(s *subject, n int) {
		took := timed(func() {
			each(b, n, submitters, func(int) error {
				_, err := s.post("wait", client.PodWait{For: "ready", Desired: new(int32(0))}, true)
				return err
			})
		})
		for range 20 {
			must(b, s.get(s.URL+"/v1/jobs", io.Discard))
		}
		say("%6d jobs that end at once: %.0f a second", n, float64(n)/took.Seconds())
	})
}

// BenchmarkStrangers measures a podsvc that sees the pods and events come, and one that starts among them.
func BenchmarkStrangers(b *testing.B) {
	const pods, eventsEach = 5000, 3
	r := start(b, cluster.Simulated)
	s := leader(b, r)
	time.Sleep(5 * time.Second)
	alone := s.resident()
	template := rendered(s.App, s.release("web")).Spec.Template
	each(b, pods, submitters, func(i int) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("stranger-", i), Labels: template.Labels}, Spec: template.Spec}
		pod, err := s.Kube.CoreV1().Pods(s.Name).Create(b.Context(), pod, metav1.CreateOptions{})
		for e := 0; e < eventsEach && err == nil; e++ {
			_, err = s.Kube.CoreV1().Events(s.Name).Create(b.Context(), &corev1.Event{
				ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprint(pod.Name, ".", e)},
				InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.Name, Name: pod.Name, UID: pod.UID},
				Type:           corev1.EventTypeWarning, Reason: "Unhealthy", Message: "Readiness probe failed: connection refused",
			}, metav1.CreateOptions{})
		}
		return err
	})
	time.Sleep(5 * time.Second)
	watching := s.resident()
	must(b, s.Restart())
	rig.Eventually(b, "podsvc leads", s.Leads)
	time.Sleep(5 * time.Second)
	say("5,000 pods of others and their events: %.1f MiB alone, %+.1f as they come, %+.1f starting among them", alone, watching-alone, s.resident()-alone)
}
