package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
)

// handler answers a request, or returns an error having written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// guard returns an error to refuse a request before its handler runs.
type guard func(*http.Request) error

// route is one operation of api/openapi.yaml.
type route struct {
	method  string
	pattern string
	// status is the code of a successful answer.
	status int
	guards []guard
	handle handler
}

// routes is the table of all that is served.
func (s *server) routes() []route {
	const (
		app = "/v1/namespaces/{namespace}"
		pod = app + "/pods/{name}"
		job = "/v1/jobs/{id}"
	)
	var (
		open     []guard
		ready    = []guard{s.requireReady}
		served   = []guard{s.requireNamespace}
		appReady = []guard{s.requireNamespace, s.requireReady}
	)
	return []route{
		{http.MethodPost, app + "/deploy", http.StatusAccepted, appReady, s.deploy},
		{http.MethodPost, app + "/scale", http.StatusAccepted, appReady, s.scale},
		{http.MethodPost, app + "/restart", http.StatusAccepted, appReady, s.restart},
		{http.MethodPost, app + "/run", http.StatusAccepted, appReady, s.run},
		{http.MethodPost, app + "/wait", http.StatusAccepted, appReady, s.wait},
		{http.MethodPost, app + "/terminate", http.StatusAccepted, appReady, s.terminate},
		{http.MethodPost, app + "/render", http.StatusOK, served, s.render},
		{http.MethodPost, app + "/pods", http.StatusAccepted, appReady, s.createPod},
		{http.MethodGet, app + "/pods", http.StatusOK, appReady, s.listPods},
		{http.MethodGet, pod, http.StatusOK, appReady, s.getPod},
		{http.MethodDelete, pod, http.StatusAccepted, appReady, s.deletePod},
		{http.MethodGet, pod + "/events", http.StatusOK, appReady, s.listPodEvents},
		{http.MethodGet, pod + "/logs", http.StatusOK, appReady, s.getPodLog},
		{http.MethodGet, "/v1/jobs", http.StatusOK, ready, s.listJobs},
		{http.MethodGet, job, http.StatusOK, ready, s.getJob},
		{http.MethodGet, job + "/logs", http.StatusOK, ready, s.getJobLog},
		{http.MethodGet, job + "/output", http.StatusOK, ready, s.getJobOutput},
		{http.MethodPost, job + "/cancel", http.StatusAccepted, ready, s.cancelJob},
		{http.MethodGet, "/healthz", http.StatusOK, open, answerOK},
		{http.MethodGet, "/readyz", http.StatusOK, ready, answerOK},
		{http.MethodGet, "/metrics", http.StatusOK, open, s.getMetrics},
		{http.MethodGet, "/openapi.yaml", http.StatusOK, open, getOpenAPI},
	}
}

func (s *server) router() http.Handler {
	mux := chi.NewMux()
	var methods []string
	for _, rt := range s.routes() {
		mux.Method(rt.method, rt.pattern, rt)
		s.Metrics.Route(rt.pattern, rt.method, rt.status, http.StatusInternalServerError, http.StatusServiceUnavailable)
		methods = append(methods, rt.method)
	}
	slices.Sort(methods)
	unmatched := refuseUnmatched(mux, slices.Compact(methods))
	mux.NotFound(unmatched)
	mux.MethodNotAllowed(unmatched)
	return mux
}

// ServeHTTP runs the route's guards and then its handler.
func (rt route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	traceOf(r).route = rt.pattern
	for _, check := range rt.guards {
		if err := check(r); err != nil {
			writeProblem(w, r, err)
			return
		}
	}
	if err := rt.handle(w, r); err != nil {
		writeProblem(w, r, err)
	}
}

// refuseUnmatched answers 405 if the path takes another of methods, else 404.
func refuseUnmatched(mux *chi.Mux, methods []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		allowed := slices.DeleteFunc(slices.Clone(methods), func(method string) bool {
			return !mux.Match(chi.NewRouteContext(), method, r.URL.EscapedPath())
		})
		if len(allowed) == 0 {
			writeProblem(w, r, refusal{http.StatusNotFound, "there is no such route; GET /openapi.yaml lists them all"})
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		writeProblem(w, r, refusal{http.StatusMethodNotAllowed, "this route takes " + strings.Join(allowed, " or ")})
	}
}
