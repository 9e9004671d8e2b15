//go:build ship

package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/canarymetrics"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestPrometheusJudgesCanaries(t *testing.T) {
	t.Parallel()
	lab := rig.Must(rig.Start(t.Context(), cluster.Auto))(t)
	t.Cleanup(func() {
		if err := lab.Stop(); err != nil {
			t.Error(err)
		}
	})
	t.Run("queries", func(t *testing.T) { checkCanaryQueries(t, lab) })
	t.Run("releases", func(t *testing.T) { checkCanaryReleases(t, lab) })
}

// checkCanaryReleases uses the manual's file, with an app whose odd versions answer only errors.
func checkCanaryReleases(t *testing.T, lab *rig.Rig) {
	namespace, start := rig.Name("app"), time.Now()
	p := scrapeApps(t, lab, func(w http.ResponseWriter) {
		pods, err := lab.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		codes := map[string]string{"v1": "500", "v2": "200", "v3": "500"}
		for _, pod := range pods.Items {
			fmt.Fprintf(w, "http_requests_total{namespace=%q, pod=%q, code=%q} %d\n",
				namespace, pod.Name, codes[pod.Labels["version"]], time.Since(start).Milliseconds())
		}
	})
	example := regexp.MustCompile("(?s)```yaml\nurl: \\S+(.*?)```").FindSubmatch(rig.Must(os.ReadFile("../../docs/configuration.md"))(t))
	if example == nil {
		t.Fatal("the manual has no example of the file")
	}
	file := metricsFile(t, "url: "+string(p)+string(example[1]))
	app := lab.Serve(t, rig.Name("state"), "--canary-metrics", file).NewAppNamed(t, namespace)
	release := func(version string) client.Job {
		r := app.WholeApp(version)
		r.Canary = &client.Canary{Seconds: new(int32(3))}
		r.Processes = map[string]client.Process{"web": {DrainSeconds: new(int32(1))}}
		return app.Release(r)
	}

	app.Succeed(release("v1"))
	// The old pod's errors are not the canary's.
	if mended := app.Succeed(release("v2")); len(mended.Warnings) > 0 {
		t.Errorf("the good canary has passed with warnings: %+v", mended.Warnings)
	}
	serving := app.LivePods()[0].UID
	app.Expect(release("v3"), "MetricFailed", "error rate", "above its max of 0.05")
	if pods := app.LivePods(); len(pods) != 1 || pods[0].UID != serving {
		t.Errorf("want only the pod that was serving, got %v", pods)
	}

	// podsvc asks no Prometheus at start-up, and waits for one that is down.
	file = metricsFile(t, "url: http://"+rig.Must(rig.FreeAddress())(t)+string(example[1]))
	app = lab.Serve(t, rig.Name("state"), "--canary-metrics", file).NewApp(t)
	app.Succeed(release("v1"))
	waiting := release("v2")
	rig.Eventually(t, "two queries are counted as unanswered", func() bool {
		return rig.Must(app.Metric("podsvc_canary_queries_unanswered_total"))(t) >= 2
	})
	if log := app.Log(); !strings.Contains(log, `"metric":"error rate"`) || !strings.Contains(log, "connection refused") {
		t.Errorf("the log lacks the metric or the cause:\n%s", log)
	}
	app.Expect(app.Cancel(waiting), "canceled")
}

// oddName would end a string in any of PromQL's quotes, and match other names as a pattern.
const oddName = "a.*|\"'`\\$type"

func checkCanaryQueries(t *testing.T, lab *rig.Rig) {
	p := scrapeApps(t, lab, func(w http.ResponseWriter) {
		for pod, value := range map[string]string{"a.b": "1", "a-b": "20", "a.b2": "300", oddName: "4000", "idle": "NaN"} {
			fmt.Fprintf(w, "load{namespace=%q, type=\"web\", pod=%q} %s\n", oddName, pod, value)
		}
		fmt.Fprintln(w, "load 50000")
	})
	const above = "above its max of 10"
	for _, c := range []struct {
		query string
		pods  []string
		want  judge.Reading
	}{
		{`sum(load{pod=~"$pods"})`, []string{"a.b"}, judge.Reading{Value: "1"}},
		{`sum(load{pod=~"$pods", namespace="$namespace", type="$type"})`, []string{"a.b", oddName}, judge.Reading{Value: "4001", Breach: above}},
		{`sum(load{pod=~'$pods', namespace=~'$namespace'})`, []string{oddName}, judge.Reading{Value: "4000", Breach: above}},
		{"sum(load{pod=~`$pods\\d`, namespace=`$namespace`})", []string{"a.b", oddName}, judge.Reading{Value: "300", Breach: above}},
		{`sum(load{pod=~"$pods"})`, nil, judge.Reading{}},
		{`load{pod=~"$pods"}`, []string{"a.b", "a-b", "idle"}, judge.Reading{Value: "20", Breach: above}},
		{`load{pod=~"$pods"}`, []string{"idle"}, judge.Reading{}},
		{`load{pod=~"$pods"}`, []string{"unscraped"}, judge.Reading{}},
		{`load{pod=~"$pods"} / 0`, []string{"a.b"}, judge.Reading{Value: "+Inf", Breach: above}},
		{`scalar(load{pod=~"$pods"})`, []string{"a.b"}, judge.Reading{Value: "1"}},
		{
			`label_replace(load{pod="a-b"}, "pod", "$1.$types", "pod", "(a)-(?P<types>b)") and on (pod) load{pod=~"$pods"}`,
			[]string{"a.b"}, judge.Reading{Value: "20", Breach: above},
		},
		{`sum(load`, nil, judge.Reading{Unanswered: "Prometheus refused the query"}},
		{`load[1m]`, nil, judge.Reading{Unanswered: "the query gives a range or a histogram, and not a number for each series"}},
		{`"$type"`, nil, judge.Reading{Unanswered: "Prometheus's answer is not a number or a list of series"}},
	} {
		if got := readOnce(t, string(p), c.query, c.pods); got != c.want {
			t.Errorf("%s for %q: want %+v, got %+v", c.query, c.pods, c.want, got)
		}
	}
	for url, want := range map[string]string{
		string(p) + "/wrong-prefix":                "Prometheus answered with HTTP status 404",
		"http://" + rig.Must(rig.FreeAddress())(t): "Prometheus cannot be reached",
	} {
		if got := readOnce(t, url, "1", nil); got != (judge.Reading{Unanswered: want}) {
			t.Errorf("%s: want %q, got %+v", url, want, got)
		}
	}
}

// readOnce returns the reading, without its name, of a metric whose max is 10.
func readOnce(t *testing.T, url, query string, pods []string) judge.Reading {
	t.Helper()
	metric := map[string]any{"name": "load", "query": query, "max": 10, "types": []string{"web"}}
	file := metricsFile(t, string(rig.Must(json.Marshal(map[string]any{"url": url, "metrics": []any{metric}}))(t)))
	read := rig.Must(canarymetrics.Load(file))(t).For(spec.Workload{Namespace: oddName, AppType: "web"})
	reading := read(t.Context(), pods)[0]
	reading.Metric = ""
	return reading
}

func metricsFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "metrics.yaml")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// scrapeApps returns a Prometheus that has scraped the series that write gives, in place of the apps' own pods.
func scrapeApps(t *testing.T, lab *rig.Rig, write func(http.ResponseWriter)) prometheus {
	t.Helper()
	apps := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		write(w)
	}))
	t.Cleanup(apps.Close)
	p := runPrometheus(t, lab, fmt.Sprintf(
		"{global: {scrape_interval: 1s}, scrape_configs: [{job_name: apps, static_configs: [{targets: [%q]}]}]}", apps.Listener.Addr()))
	p.await(t, "up == 1")
	return p
}
