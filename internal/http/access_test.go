package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/metrics"
)

const (
	createDeployments = "create deployments.apps"
	updateDeployments = "update deployments.apps"
	scaleDeployments  = "update deployments.apps/scale"
)

// fakeAuth takes every caller for alice.
type fakeAuth struct {
	// rights are by namespace.
	rights map[string][]string
	// err fails Authenticate, and broken is a right whose review fails.
	err    error
	broken string
}

func (a *fakeAuth) Authenticate(*http.Request) (auth.Caller, error) {
	return auth.Caller{Name: "alice"}, a.err
}

func (a *fakeAuth) Allows(_ context.Context, _ auth.Caller, namespace, right string) (bool, error) {
	if right == a.broken {
		return true, fmt.Errorf("%w: the authorizer is down", auth.ErrUnavailable)
	}
	return slices.Contains(a.rights[namespace], right), nil
}

// newGuarded returns a fixture whose caller has these rights in shop.
func newGuarded(t *testing.T, rights ...string) (*fixture, *fakeAuth) {
	t.Helper()
	alice := &fakeAuth{rights: map[string][]string{"shop": rights}}
	return newFixture(t, func(cfg *Config) { cfg.Auth = alice }), alice
}

func TestRouteWithoutASoundRuleServesNoOne(t *testing.T) {
	s := &server{Config: Config{Auth: auth.None{AnyHost: true}, Log: zap.NewNop(), Metrics: metrics.New(metrics.Config{})}}
	for name, tt := range map[string]struct {
		rule guard
		want int
	}{
		"a sound rule": {s.authorized(listPods), http.StatusOK},
		"no rule":      {nil, http.StatusForbidden},
		"no rights":    {s.authorized(), http.StatusForbidden},
		"no caller":    {func(r *http.Request) error { return s.require(r, "shop", []string{listPods}) }, http.StatusInternalServerError},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/new", nil)
		r.SetPathValue("namespace", "shop")
		s.traced(route{rule: tt.rule, handle: answerOK}).ServeHTTP(w, r)
		equal(t, name, w.Code, tt.want)
	}
}

func TestUncheckedCallersReachNoRoute(t *testing.T) {
	f, alice := newGuarded(t)
	for _, rt := range allRoutes() {
		if !strings.HasPrefix(rt.pattern, "/v1/") {
			continue
		}
		alice.err = auth.ErrUnauthenticated
		f.do(f.example(rt, "shop")).header("WWW-Authenticate", `Bearer realm="podsvc"`).problem(http.StatusUnauthorized)

		alice.err = fmt.Errorf("%w: reading /etc/tokens", auth.ErrUnavailable)
		problem := f.do(f.example(rt, "shop")).header("Retry-After", "5").problem(http.StatusServiceUnavailable)
		equal(t, "detail", problem.Detail, "podsvc cannot check callers just now; try again shortly")
		equal(t, "logged error", f.lastLog().ContextMap()["error"], any(alice.err.Error()))
	}
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestDenialNamesEveryMissingRight(t *testing.T) {
	f, _ := newGuarded(t, createDeployments, updateDeployments)
	problem := f.post(shop+"/deploy", `{"envs": {"KEY": "value"}, `+release[1:]).problem(http.StatusForbidden)
	contains(t, problem.Detail, "alice may not create secrets or update secrets in namespace shop")
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestSupersedingTakesTheRightsOfTheJobsAhead(t *testing.T) {
	for _, tt := range []struct {
		name      string
		supersede bool
		key       string
		ahead     string
		want      int
	}{
		{"queueing behind a restart", false, "", updateDeployments, http.StatusAccepted},
		{"superseding a scale", true, "", scaleDeployments, http.StatusAccepted},
		{"superseding a restart", true, "", updateDeployments, http.StatusForbidden},
		{"the same with a new key", true, "new", updateDeployments, http.StatusForbidden},
		{"a replay, which cancels nothing", true, "used", updateDeployments, http.StatusAccepted},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f, _ := newGuarded(t, scaleDeployments)
			f.jobs.job.Rights, f.jobs.ahead = []string{scaleDeployments}, []*jobs.Record{{Rights: []string{tt.ahead}}}
			body := fmt.Sprintf(`{"app_type": "web", "replicas": 1, "supersede": %t}`, tt.supersede)
			f.post(shop+"/scale", body, keyHeader, tt.key).status(tt.want)
			equal(t, "submitted", len(f.jobs.submitted) > 0, tt.want == http.StatusAccepted)
		})
	}
}

func TestReplayTakesTheRightsOfItsJob(t *testing.T) {
	f, _ := newGuarded(t, createDeployments, updateDeployments)
	f.jobs.job.Rights = []string{"create secrets"}
	f.post(shop+"/deploy", release, keyHeader, "used").problem(http.StatusForbidden)
}
