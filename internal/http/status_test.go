package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/status"
)

func TestAProblemsEvidenceNeedsItsRights(t *testing.T) {
	for right, want := range map[string]string{listPods: "false false", getPodLogs: "true false", listEvents: "false true"} {
		f, _ := newGuarded(t, listPods, right)
		problem := &judge.Failure{Reason: "CrashLoop", LogTail: "last-words", Events: []judge.Event{{Time: noon(), Message: "back-off"}}}
		f.cluster.pods[0].Problem = problem
		f.cluster.apps = []status.App{{Namespace: "shop", Health: assess.Down, Processes: []status.Process{
			{AppType: "web", Verdict: await.Verdict{Health: assess.Down, Problem: problem}},
		}}}
		for _, path := range []string{shop + "/status", podPath} {
			body := f.get(path).status(http.StatusOK).Body.String()
			contains(t, body, "CrashLoop")
			equal(t, path+" with "+right, fmt.Sprint(strings.Contains(body, "last-words"), strings.Contains(body, "back-off")), want)
		}
	}
}

func TestAppsAreListedInPagesOfWhatTheCallerMaySee(t *testing.T) {
	f, alice := newGuarded(t, listPods)
	for _, name := range []string{"bank", "blog", "kube-system", "shop", "wiki"} {
		f.cluster.apps = append(f.cluster.apps, status.App{Namespace: name, Health: assess.Healthy})
	}
	f.cluster.apps[1].Health = assess.Down
	page := func(query string) string {
		list := decode[client.AppList](f.get("/v1/apps" + query).status(http.StatusOK))
		return fmt.Sprint(convertAll(list.Items, func(app client.AppStatus) string { return app.Namespace }), list.NextCursor)
	}
	equal(t, "with rights in one", page("?limit=1"), "[shop]")
	alice.rights[""] = []string{listPods}
	equal(t, "the first page", page("?limit=2"), "[bank blog]blog")
	equal(t, "the last page", page("?limit=2&cursor=blog"), "[shop wiki]")
	equal(t, "the unwell", page("?health=degraded,Down"), "[blog]")
	f.get("/v1/apps?health=sick&cursor=!").invalid("health", "cursor")
	alice.broken = listPods
	f.get("/v1/apps").problem(http.StatusServiceUnavailable)
}

func TestAMisspeltAppIsNotFound(t *testing.T) {
	f := newFixture(t)
	f.cluster.refused = map[string]error{"shop": status.ErrNoApp}
	f.get(shop + "/status").problem(http.StatusNotFound)
	f.get(shop + "/logs").problem(http.StatusNotFound)
}

func TestAnAppsLogTakesASlotForEachPod(t *testing.T) {
	f := newFixture(t, func(cfg *Config) { cfg.MaxStreams = 2 })
	f.cluster.pods = make([]status.Pod, 3)
	contains(t, f.get(shop+"/logs").problem(http.StatusTooManyRequests).Detail, "--max-streams")
	f.cluster.pods = f.cluster.pods[:2]
	for range 2 { // Neither a refusal nor an answer keeps a slot.
		contains(t, f.get(shop+"/logs").status(http.StatusOK).Body.String(), "héllo")
	}
}

func TestAFollowedAppLogSaysWhyItStops(t *testing.T) {
	f := newFixture(t)
	f.cluster.pods = make([]status.Pod, 1)
	f.drain()
	contains(t, f.get(shop+"/logs?follow=true").Body.String(), "[podsvc: the log stops here: this replica is shutting down]\n")
}

func TestTheStreamOfJobsShowsWhatTheCallerMaySee(t *testing.T) {
	f, alice := newGuarded(t, listPods)
	hidden := *f.jobs.job
	hidden.Namespace = "bank"
	f.jobs.page.Items = []*jobs.Record{&hidden, f.jobs.job}
	body := f.get("/v1/jobs", "Accept", eventStream, "Last-Event-ID", "41").status(http.StatusOK).header("Content-Type", eventStream).Body.String()
	if !strings.HasPrefix(body, "id: 0\n\nevent: job\nid: 2\ndata: {") || strings.Contains(body, "bank") || *f.jobs.after != 41 {
		t.Errorf("after %d, the stream is %q", *f.jobs.after, body)
	}
	f.get("/v1/jobs?cursor=c1", "Accept", eventStream, "Last-Event-ID", "x").invalid("Last-Event-ID", "cursor")
	alice.broken = listPods
	f.get("/v1/jobs?namespace=shop", "Accept", eventStream).problem(http.StatusServiceUnavailable)
}

func TestAReplicaThatIsCutOffDoesNotSayHowThingsStand(t *testing.T) {
	f := newFixture(t, func(cfg *Config) { cfg.CutOff = func() bool { return true } })
	f.get(shop + "/status").status(http.StatusServiceUnavailable)
	f.get("/v1/apps").status(http.StatusServiceUnavailable)
	stream := f.request(http.MethodGet, "/v1/jobs", "")
	stream.Header.Set("Accept", eventStream)
	f.do(stream).status(http.StatusServiceUnavailable)
	f.get("/v1/jobs").status(http.StatusOK)
}
