package check_test

import (
	"context"
	"maps"
	"net/http"
	"path"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/test/replay"
)

const soundChart = "cronjob/report deploy/web deploy/worker ds/agent job/migrate sts/db svc/web ing/web configmap/go"

func TestAReplayOfAChartEndsEachWaitInTime(t *testing.T) {
	const allWell = "web healthy, worker healthy, db healthy, agent healthy, report healthy, migrate healthy"
	playWaits(t, []waitFor{
		{name: "chart-by-name", recording: "chart-sound", from: "applied", args: soundChart, want: allWell + ", web healthy, web healthy, go healthy", notBefore: "applied+8s", by: "end"},
		{name: "chart-by-namespace", recording: "chart-sound", from: "applied", want: allWell, notBefore: "applied+8s", by: "end"},
		{name: "chart-by-label", recording: "chart-sound", from: "applied", args: "-l app=web", want: "web healthy", by: "applied+8s"},
		{name: "chart-by-wrong-label", recording: "chart-sound", from: "applied", args: "-l app=shop", want: "error", by: "applied+1s"},
		{name: "chart-watched", recording: "chart-sound", from: "applied", watch: 30 * s, want: allWell, notBefore: "applied+38s", by: "end+32s"},
		{name: "chart-timeout", recording: "chart-sound", from: "applied", args: "job/migrate svc/web", timeout: 7 * s, want: "migrate degraded TimedOut, web healthy", notBefore: "applied+7s", by: "applied+8s"},
		{name: "chart-kinds-forbidden", recording: "chart-sound", from: "end", forbidden: []string{"statefulsets", "cronjobs", "ingresses", "horizontalpodautoscalers"},
			want: "web healthy, worker healthy, agent healthy, migrate healthy, db-0 healthy, db-1 healthy", by: "end+1s"},
		{name: "chart-named-kind-forbidden", recording: "chart-sound", from: "applied", args: soundChart, forbidden: []string{"statefulsets"}, want: "error", by: "applied+1s"},
		{name: "chart-named-service-forbidden", recording: "chart-sound", from: "end", args: "deploy/web svc/web", forbidden: []string{"services"}, want: "web healthy", by: "end+1s"},

		{name: "chart-crashes-beside-job", recording: "chart-crashes", from: "applied", want: "web down CrashLoop, db healthy, migrate running", by: "applied+60s"},
		{name: "chart-crashes-after-wait", recording: "chart-crashes-later", from: "applied", want: "web healthy, db healthy", by: "applied+12s"},
		{name: "chart-crashes-in-watch", recording: "chart-crashes-later", from: "applied", watch: 30 * s, want: "web down CrashLoop, db healthy", notBefore: "applied+12s", by: "end"},
		{name: "chart-cronjob-fails", recording: "chart-with-cronjobs", from: "applied", args: "cronjob/broken job/migrate", want: "broken degraded NonZeroExit, migrate running", by: "applied+70s"},
		{name: "chart-job-removed", recording: "chart-tidies-up", from: "applied", args: "deploy/web job/migrate", want: "web healthy, migrate healthy", notBefore: "applied+15s", by: "end"},
		{name: "chart-failed-job-removed", recording: "chart-tidies-up", from: "applied", want: "web rolling, migrate healthy, seed down NonZeroExit", by: "applied+15s"},
		{name: "chart-comes-late", recording: "chart-comes-late", from: "applied", args: "deploy/web svc/web svc/api ing/api",
			want: "web healthy, api healthy, web healthy, api healthy", notBefore: "applied+5s", by: "end+1s"},
		{name: "chart-comes-late-to-namespace", recording: "chart-comes-late", from: "applied", want: "web healthy", notBefore: "applied+5s", by: "end+1s"},
		{name: "chart-never-comes", recording: "chart-comes-late", alter: frozenAt("applied+1s"), from: "applied", args: "deploy/web ing/api",
			want: "web down NotFound, api down Misconfigured", notBefore: "applied+10s", by: "applied+12s"},
		{name: "chart-changes-in-namespace", recording: "chart-changes", from: "applied", want: "web healthy, db healthy, migrate healthy", notBefore: "applied+18s", by: "end"},
		{name: "chart-named-is-changed", recording: "chart-changes", from: "applied", args: "deploy/web", want: "web down Interrupted", by: "applied+7s"},
		{name: "chart-named-is-removed", recording: "chart-changes", from: "applied", args: "deploy/worker", want: "worker down Interrupted", by: "applied+9s"},
	})
}

// counting counts the lists and the watches of each resource.
type counting struct {
	next  http.RoundTripper
	mu    sync.Mutex
	calls map[string]int
}

func (c *counting) RoundTrip(request *http.Request) (*http.Response, error) {
	call := path.Base(request.URL.Path)
	if request.URL.Query().Has("watch") {
		call = "watch " + call
	}
	c.mu.Lock()
	c.calls[call]++
	c.mu.Unlock()
	return c.next.RoundTrip(request)
}

func TestAReplayOfASoundChartTakesOneListAndOneWatchForEachKind(t *testing.T) {
	r, calls := loadRecording(t, "chart-sound"), map[string]int{}
	target := r.target(t, soundChart)
	replay.Observe(t, r.Timeline, r.moment(t, "applied"), func(ctx context.Context, config *rest.Config) {
		config.Transport = &counting{next: config.Transport, calls: calls}
		cluster, err := check.Connect(config)
		if err == nil {
			_, err = cluster.Wait(ctx, target, check.WaitOptions{})
		}
		if err != nil {
			t.Error(err)
		}
	})
	// How often it asks whether the API server is there depends on how quiet the watches are.
	want := map[string]int{"version": min(calls["version"], 3), "api": 1, "apis": 1}
	for _, resource := range []string{"deployments", "replicasets", "statefulsets", "daemonsets", "cronjobs", "jobs", "pods", "events", "services", "ingresses", "configmaps"} {
		want[resource], want["watch "+resource] = 1, 1
	}
	if !maps.Equal(calls, want) {
		t.Errorf("\n got %v\nwant %v", calls, want)
	}
}
