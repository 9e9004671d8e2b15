package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/scheduler"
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
	// rule says who may call. A route without one refuses everyone.
	rule guard
	// readiness, if set, refuses the request while podsvc is starting or stopping.
	readiness guard
	// action, if set, is the name under which each request is audited.
	action string
	handle handler
}

// routes is the table of all that is served.
func (s *server) routes() []route {
	const (
		app = "/v1/namespaces/{namespace}"
		pod = app + "/pods/{name}"
		job = "/v1/jobs/{id}"
	)
	read := func(pattern string, rule guard, handle handler) route {
		return route{http.MethodGet, pattern, http.StatusOK, rule, s.requireReady, "", handle}
	}
	public := func(pattern string, readiness guard, handle handler) route {
		return route{http.MethodGet, pattern, http.StatusOK, allowAnyone, readiness, "", handle}
	}
	allowed, docs, anyRelease := s.Manifest.Allowed, newDocs(), scheduler.PlanRelease(spec.Release{})
	return []route{
		startFromBody(s, app+"/deploy", allowed.ReadDeploy, scheduler.PlanDeploy),
		s.startFrom(app+"/releases", anyRelease, s.releaseSubmission),
		s.startFrom(app+"/config", scheduler.PlanConfigChange(spec.ConfigChange{}), s.configSubmission),
		s.startFrom(app+"/rollback", scheduler.PlanRollback(spec.Rollback{}), s.rollbackSubmission),
		startFromBody(s, app+"/scale", spec.ReadScale, scheduler.PlanScale),
		startFromBody(s, app+"/restart", spec.ReadRestart, scheduler.PlanRestart),
		startFromBody(s, app+"/run", allowed.ReadRun, scheduler.PlanRun),
		startFromBody(s, app+"/wait", spec.ReadWait, scheduler.PlanWait),
		s.startFrom(app+"/terminate", scheduler.PlanTerminate(spec.Terminate{}), s.terminateSubmission),
		startFromBody(s, app+"/pods", allowed.ReadCreate, scheduler.PlanCreate),
		s.startRoute(http.MethodDelete, pod, scheduler.PlanTerminate(spec.Terminate{Pod: "any"}), s.deletePod),
		{http.MethodPost, job + "/cancel", http.StatusAccepted, s.authenticated, s.requireReady, "cancel", s.cancelJob},
		{http.MethodPost, job + "/input", http.StatusNoContent, s.authenticated, s.requireReady, "input", s.sendJobInput},
		{http.MethodGet, job + "/attach", http.StatusSwitchingProtocols, s.authenticated, s.requireReady, "attach", s.attachJob},
		{http.MethodPost, app + "/render", http.StatusOK, s.authorized(listPods), nil, "", s.render},
		{http.MethodPost, app + "/plan", http.StatusOK, s.authorized(anyRelease.Rights...), s.requireReady, "", s.plan},
		read("/v1/apps", s.authenticated, s.listApps),
		{http.MethodGet, app + "/status", http.StatusOK, s.authorized(listPods), s.requireSynced, "", s.getStatus},
		{http.MethodGet, app + "/logs", http.StatusOK, s.authorized(getPodLogs), s.requireSynced, "", s.getAppLog},
		read(app+"/releases", s.authorized(listPods), s.listReleases),
		read(app+"/releases/{version}", s.authorized(listPods), s.getRelease),
		read(app+"/releases/{version}/diff", s.authorized(listPods), s.getDiff),
		read(app+"/config", s.authorized(listPods), s.getConfig),
		read(app+"/pods", s.authorized(listPods), s.listPods),
		read(pod, s.authorized(listPods), s.getPod),
		read(pod+"/events", s.authorized(listEvents), s.listPodEvents),
		read(pod+"/logs", s.authorized(getPodLogs), s.getPodLog),
		read("/v1/jobs", s.authenticated, s.listJobs),
		read(job, s.authenticated, s.getJob),
		read(job+"/logs", s.authenticated, s.getJobLog),
		read(job+"/output", s.authenticated, s.getJobOutput),
		public("/healthz", nil, answerOK),
		public("/readyz", s.requireInService, answerOK),
		public("/metrics", nil, s.getMetrics),
		public("/openapi.yaml", nil, getOpenAPI),
		public("/docs", nil, docs),
		public("/docs/{file}", nil, docs),
		public("/ui", nil, getPage),
		public("/ui/apps/{app}", nil, getPage),
		public("/ui/jobs", nil, getPage),
		public("/ui/jobs/{job}", nil, getPage),
		public("/ui/files/{file}", nil, getPage),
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
	mux.Method(http.MethodGet, "/docs/", http.RedirectHandler("/docs", http.StatusFound))
	for _, path := range []string{"/ui/apps", "/ui/apps/"} {
		mux.Method(http.MethodGet, path, http.RedirectHandler("/ui", http.StatusFound))
	}
	for _, path := range []string{"/ui/", "/ui/apps/{app}/", "/ui/jobs/", "/ui/jobs/{job}/"} {
		mux.Get(path, redirectWithoutSlash)
	}
	slices.Sort(methods)
	unmatched := refuseUnmatched(mux, slices.Compact(methods))
	mux.NotFound(unmatched)
	mux.MethodNotAllowed(unmatched)
	return mux
}

// ServeHTTP runs the route's guards and then its handler.
func (rt route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t := traceOf(r)
	t.route, t.attempt = rt.pattern, attempt{action: rt.action, namespace: namespaceOf(r), target: r.PathValue("name")}
	err := rt.runGuards(r)
	if err == nil {
		err = rt.handle(w, r)
	}
	if err != nil {
		writeProblem(w, r, err)
	}
}

func (rt route) runGuards(r *http.Request) error {
	if rt.rule == nil {
		return refusal{http.StatusForbidden, "this route has no rule for who may call it, so no one may"}
	}
	if err := rt.rule(r); err != nil || rt.readiness == nil {
		return err
	}
	return rt.readiness(r)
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
