package metrics

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

var _ jobs.Observer = (*Metrics)(nil)

func newMetrics() *Metrics {
	return New(Config{
		Version:  "1.2.3",
		Outcomes: map[string][]string{"deploy": {"TimedOut"}},
		Stages:   []string{"queued", "starting"},
	})
}

// expect scrapes m, and reports each of lines that is not in the answer.
func expect(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	for _, line := range lines {
		if !strings.Contains(answer.Body.String(), "\n"+line+"\n") {
			t.Errorf("the scrape lacks %s", line)
		}
	}
}

func TestSeriesStartAtZero(t *testing.T) {
	m := newMetrics()
	m.Route("/v1/jobs", http.MethodGet, http.StatusOK)
	expect(t, m,
		`podsvc_jobs_total{kind="deploy",reason="",status="succeeded"} 0`,
		`podsvc_jobs_total{kind="deploy",reason="",status="canceled"} 0`,
		`podsvc_jobs_total{kind="deploy",reason="TimedOut",status="failed"} 0`,
		`podsvc_jobs_active{kind="deploy",status="queued"} 0`,
		`podsvc_job_duration_seconds_bucket{kind="deploy",status="failed",le="3600"} 0`,
		`podsvc_job_stage_duration_seconds_count{kind="deploy",stage="starting"} 0`,
		`podsvc_http_requests_total{code="200",method="GET",route="/v1/jobs"} 0`,
		`podsvc_kube_requests_total{code="error",method="PUT"} 0`,
		`podsvc_leader 0`,
		`podsvc_job_records_unreadable 0`,
		`podsvc_build_info{go_version="`+runtime.Version()+`",version="1.2.3"} 1`,
		`# TYPE go_goroutines gauge`,
	)
}

func TestAnUnwellProcessIsNamedOnce(t *testing.T) {
	m, web := newMetrics(), Unwell{Namespace: "shop", AppType: "web", Health: "degraded", Reason: "CrashLoop"}
	m.NameUnwell(func() []Unwell { return []Unwell{web, web} })
	expect(t, m, `podsvc_process_unwell{app_namespace="shop",app_type="web",health="degraded",reason="CrashLoop"} 1`)
}

func TestDurationLeavesOutTheQueue(t *testing.T) {
	m := newMetrics()
	created := time.Unix(1000, 0)
	m.Finished(&jobs.Record{
		Kind: "deploy", Status: jobs.Failed, Work: jobs.Work{Error: &judge.Failure{Reason: "TimedOut"}},
		CreatedAt: created, StartedAt: created.Add(40 * time.Second), FinishedAt: created.Add(47 * time.Second),
		Timings: map[string]float64{"queued": 40, "starting": 7},
	})
	expect(t, m,
		`podsvc_jobs_total{kind="deploy",reason="TimedOut",status="failed"} 1`,
		`podsvc_job_duration_seconds_sum{kind="deploy",status="failed"} 7`,
		`podsvc_job_stage_duration_seconds_sum{kind="deploy",stage="queued"} 40`,
		`podsvc_job_stage_duration_seconds_sum{kind="deploy",stage="starting"} 7`,
	)
}

func TestJobThatNeverStartedHasNoDuration(t *testing.T) {
	m := newMetrics()
	m.Finished(&jobs.Record{Kind: "deploy", Status: jobs.Canceled, FinishedAt: time.Unix(1000, 0)})
	expect(t, m,
		`podsvc_jobs_total{kind="deploy",reason="",status="canceled"} 1`,
		`podsvc_job_duration_seconds_count{kind="deploy",status="canceled"} 0`,
	)
}

func TestGaugesFollowTheirObserver(t *testing.T) {
	m := newMetrics()
	m.Leading(true)
	m.Active("deploy", jobs.Running, 3)
	m.Active("deploy", jobs.Running, -1)
	m.Unreadable(4)
	expect(t, m, `podsvc_leader 1`, `podsvc_jobs_active{kind="deploy",status="running"} 2`, `podsvc_job_records_unreadable 4`)
	m.Leading(false)
	expect(t, m, `podsvc_leader 0`)
}

func TestRequestsAreCountedUnderKnownMethods(t *testing.T) {
	m := newMetrics()
	m.HTTPRequest("/v1/jobs", http.MethodGet, http.StatusOK, 2*time.Second)
	m.HTTPRequest("/v1/jobs", "BREW", http.StatusMethodNotAllowed, 0)
	m.KubeRequest(http.MethodPost, "201")
	expect(t, m,
		`podsvc_http_requests_total{code="200",method="GET",route="/v1/jobs"} 1`,
		`podsvc_http_request_duration_seconds_sum{method="GET",route="/v1/jobs"} 2`,
		`podsvc_http_requests_total{code="405",method="OTHER",route="/v1/jobs"} 1`,
		`podsvc_kube_requests_total{code="201",method="POST"} 1`,
	)
}

func TestNamesFollowPrometheusConventions(t *testing.T) {
	m := newMetrics()
	m.Route("/v1/jobs", http.MethodGet, http.StatusOK)
	problems, err := testutil.GatherAndLint(m.registry)
	if err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}
