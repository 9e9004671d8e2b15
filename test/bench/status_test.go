//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// addApps deploys apps of three pods, until there are count.
func (s *subject) addApps(apps []*subject, count int) []*subject {
	added := make([]*subject, count-len(apps))
	each(s.b, len(added), 8, func(i int) error {
		own, app := *s, *s.App
		own.App, app.Name, added[i] = &app, rig.Name("app"), &own
		if _, err := s.Kube.CoreV1().Namespaces().Create(s.b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: app.Name}}, metav1.CreateOptions{}); err != nil {
			return err
		}
		w := s.release("web")
		w.Replicas = new(int32(3))
		_, err := own.post("deploy", w, true)
		return err
	})
	s.settle()
	return append(apps, added...)
}

// pageOfApps returns the median milliseconds of the first page of apps.
func (s *subject) pageOfApps() float64 {
	var pages []time.Duration
	for range 2000 {
		pages = append(pages, timed(func() { must(s.b, s.get(s.URL+"/v1/apps", io.Discard)) }))
	}
	return ms(quantile(pages, 0.5))
}

func BenchmarkStatus(b *testing.B) {
	s := leader(b, start(b, cluster.Simulated))
	apps := s.addApps(nil, 100)
	few := s.pageOfApps()
	apps = s.addApps(apps, 1000)
	many := s.pageOfApps()
	say("a page of apps: %.2f ms with 100 apps, %.2f ms with 1,000, %.2f times", few, many, many/few)
	s.reading("a healthy app's status", func() string { return "/v1/namespaces/" + apps[rand.IntN(len(apps))].Name + "/status" })
}

// BenchmarkBrokenStatus needs a real node, since a crash has events and a log to read.
func BenchmarkBrokenStatus(b *testing.B) {
	const callers, seconds = 100, 30
	r := start(b, cluster.Auto)
	r.RequireRealNode(b)
	s := leader(b, r)
	w := s.Script("echo broken; exit 3")
	w.Rollback, w.Replicas = new(false), new(int32(3))
	s.Expect(s.Deploy(w), "CrashLoop")
	s.settle()
	gets, began := s.metric("podsvc_kube_requests_total", `method="GET"`), time.Now()
	each(b, callers, callers, func(int) error {
		time.Sleep(rand.N(time.Second))
		for range seconds {
			var status strings.Builder
			if err := s.get(s.URL+"/v1/namespaces/"+s.Name+"/status", &status); err != nil || !strings.Contains(status.String(), `broken\n`) {
				return fmt.Errorf("%w: %s", err, &status)
			}
			time.Sleep(time.Second)
		}
		return nil
	})
	say("100 callers poll a broken app each second: %.2f API calls a second", (s.metric("podsvc_kube_requests_total", `method="GET"`)-gets)/time.Since(began).Seconds())
}

// openJobStream returns a stream of jobs that has begun. No one reads it unless the caller does.
func (s *subject) openJobStream() io.Reader {
	conn := rig.Must(new(net.Dialer).DialContext(s.b.Context(), "tcp", strings.TrimPrefix(s.URL, "http://")))(s.b)
	s.b.Cleanup(func() { _ = conn.Close() })
	_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10)
	rig.Must(io.WriteString(conn, "GET /v1/jobs HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: text/event-stream\r\n\r\n"))(s.b)
	stream := bufio.NewReader(conn)
	if status := rig.Must(stream.ReadString('\n'))(s.b); !strings.Contains(status, "200") {
		s.b.Fatal(status)
	}
	return stream
}

func BenchmarkJobStreams(b *testing.B) {
	s := leader(b, start(b, cluster.Simulated))
	medianJob := func(count int) float64 {
		var times []time.Duration
		for range count {
			times = append(times, timed(func() { rig.Must(s.post("wait", client.PodWait{For: "terminated"}, true))(b) }))
		}
		return ms(quantile(times[count-500:], 0.5))
	}
	alone := medianJob(1000)
	s.openJobStream()
	stalled := medianJob(4000) // The kernel's buffers are full long before the last 500.
	say("a job that ends at once: %.1f ms, and %.1f ms beside a stalled stream, %.2f times", alone, stalled, stalled/alone)

	s.live()
	before := s.resident()
	for range 1000 {
		stream := s.openJobStream()
		go func() { _, _ = io.Copy(io.Discard, stream) }()
	}
	for range 20 {
		rig.Must(s.post("wait", client.PodWait{For: "terminated"}, true))(b)
	}
	s.live()
	say("1,000 open streams of jobs: %.0f MiB more resident", s.resident()-before)
}
