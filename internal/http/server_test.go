package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/podsvc/podsvc/api"
	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/metrics"
	"github.com/podsvc/podsvc/internal/status"
)

// The job and the pod are the examples of api/openapi.yaml.
const (
	jobID   = "0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9"
	podName = "shop-web-6d4b9c7f5-x2k8q"

	shop    = "/v1/namespaces/shop"
	jobPath = "/v1/jobs/" + jobID
	podPath = shop + "/pods/" + podName
	release = `{"image": "shop:v7", "version": "v7", "app_type": "web"}`
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is the API on fakes. Every answer to its calls is held against the contract.
type fixture struct {
	t        *testing.T
	jobs     *fakeJobs
	cluster  *fakeCluster
	ready    bool
	drain    context.CancelFunc
	logs     *observer.ObservedLogs
	server   *http.Server
	handler  http.Handler
	document *openapi3.T
	contract routers.Router
}

func newFixture(t *testing.T, options ...func(*Config)) *fixture {
	t.Helper()
	f := &fixture{
		t: t, ready: true,
		jobs: &fakeJobs{verdict: make(chan *jobs.Record), job: &jobs.Record{
			ID: jobID, Kind: "deploy", Namespace: "shop", Status: jobs.Queued, Work: jobs.Work{Stage: jobs.StageQueued}, CreatedAt: noon(),
			Rights: []string{"create deployments.apps", "update deployments.apps"},
		}},
		cluster: &fakeCluster{pods: []status.Pod{
			{Name: podName, State: "up", Labels: map[string]string{"type": "web", "version": "v7"}},
		}},
	}
	released, _ := spec.AllowNone.ReadRelease("shop", []byte(`{"version": "v7", "image": "shop:v7", "processes": {"web": {}}}`))
	f.cluster.history.Entries = []*history.Entry{history.NewEntry(released, history.Job{})}
	core, logs := observer.New(zap.DebugLevel)
	draining, drain := context.WithCancel(context.Background())
	f.drain = drain
	cfg := Config{
		Jobs: f.jobs, Cluster: f.cluster, Previews: f.cluster, RunInput: f.jobs, RunOutput: f.jobs, Consoles: fakeConsole(echo), AppLogs: f.cluster, Manifest: manifest.Options{Heritage: "deis"},
		Metrics: metrics.New(metrics.Config{}), Log: zap.New(core),
		Auth: auth.None{AnyHost: true}, Audit: zap.New(core), MaxStreams: 10,
		Ready: func() bool { return f.ready }, Draining: draining,
	}
	for _, option := range options {
		option(&cfg)
	}
	f.logs, f.server = logs, NewServer(cfg)
	f.handler = f.server.Handler

	if f.document, f.contract = contract(); f.contract == nil {
		t.Fatal("api/openapi.yaml cannot be read")
	}
	return f
}

var contract = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	document, err := openapi3.NewLoader().LoadFromData(api.Document())
	if err != nil {
		return nil, nil
	}
	router, _ := gorillamux.NewRouter(document)
	return document, router
})

func noon() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }

// request makes a request; headers are names and values in turn.
func (f *fixture) request(method, target, body string, headers ...string) *http.Request {
	r := httptest.NewRequestWithContext(f.t.Context(), method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func (f *fixture) get(target string, headers ...string) answer {
	f.t.Helper()
	return f.do(f.request(http.MethodGet, target, "", headers...))
}

func (f *fixture) post(target, body string, headers ...string) answer {
	f.t.Helper()
	return f.do(f.request(http.MethodPost, target, body, headers...))
}

func (f *fixture) do(r *http.Request) answer {
	f.t.Helper()
	got := answer{httptest.NewRecorder(), f.t, r.Method + " " + r.URL.String()}
	f.handler.ServeHTTP(hijackable{got.ResponseRecorder, hangUp}, r)
	route, _, err := f.contract.FindRoute(r)
	if err != nil {
		if got.Code != http.StatusNotFound && got.Code != http.StatusMethodNotAllowed {
			f.t.Errorf("%s is not in the contract, yet got %d", got.to, got.Code)
		}
		return got
	}
	err = openapi3filter.ValidateResponse(f.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
		Status:                 got.Code,
		Header:                 got.Header(),
		Body:                   io.NopCloser(strings.NewReader(got.Body.String())),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		f.t.Errorf("%s: the %d breaks the contract: %v", got.to, got.Code, err)
	}
	return got
}

// serve puts the API on a loopback port, and returns the generated client for it.
func (f *fixture) serve() (*httptest.Server, *client.ClientWithResponses) {
	f.t.Helper()
	server := httptest.NewServer(f.handler)
	f.t.Cleanup(server.Close)
	c, err := client.NewClientWithResponses(server.URL, client.WithHTTPClient(server.Client()))
	if err != nil {
		f.t.Fatal(err)
	}
	return server, c
}

// lastLog returns the newest line of the log.
func (f *fixture) lastLog() observer.LoggedEntry {
	lines := f.logs.All()
	return lines[len(lines)-1]
}

type answer struct {
	*httptest.ResponseRecorder
	t  *testing.T
	to string
}

func (a answer) status(want int) answer {
	a.t.Helper()
	if a.Code != want {
		a.t.Fatalf("%s: got %d, want %d: %s", a.to, a.Code, want, a.Body)
	}
	return a
}

func (a answer) header(name, want string) answer {
	a.t.Helper()
	equal(a.t, a.to+": "+name, a.Header().Get(name), want)
	return a
}

func (a answer) problem(status int) client.Problem {
	a.t.Helper()
	problem := decode[client.Problem](a.status(status).header("Content-Type", "application/problem+json"))
	equal(a.t, a.to+": the problem's status", problem.Status, status)
	return problem
}

// invalid expects a 422 that names exactly these fields.
func (a answer) invalid(fields ...string) client.Problem {
	a.t.Helper()
	problem := a.problem(http.StatusUnprocessableEntity)
	equal(a.t, a.to+": fields", convertAll(problem.Errors, func(e client.FieldError) string { return e.Field }), fields)
	return problem
}

// json expects a 200 with this document, in any order and spacing.
func (a answer) json(want string) {
	a.t.Helper()
	var document any
	if err := json.Unmarshal([]byte(want), &document); err != nil {
		a.t.Fatal(err)
	}
	equal(a.t, a.to, decode[any](a.status(http.StatusOK)), document)
}

func decode[T any](a answer) T {
	a.t.Helper()
	var value T
	if err := json.Unmarshal(a.Body.Bytes(), &value); err != nil {
		a.t.Fatalf("%s: %v: %s", a.to, err, a.Body)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %q", part, text)
	}
}
