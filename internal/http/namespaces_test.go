package httpapi

import (
	"net/http"
	"strings"
	"testing"
)

func TestNamespacesServed(t *testing.T) {
	for _, tt := range []struct {
		namespaces Namespaces
		name       string
		want       bool
	}{
		{Namespaces{}, "shop", true},
		{Namespaces{}, "kubeflow", true},
		{Namespaces{}, "kube-system", false},
		{Namespaces{Denied: []string{"state"}}, "state", false},
		{Namespaces{Allowed: []string{"shop"}}, "shop", true},
		{Namespaces{Allowed: []string{"shop"}}, "blog", false},
		{Namespaces{Allowed: []string{"kube-public"}}, "kube-public", false},
		{Namespaces{Allowed: []string{"state"}, Denied: []string{"state"}}, "state", false},
	} {
		if got := tt.namespaces.Serves(tt.name); got != tt.want {
			t.Errorf("%+v serves %s: got %t", tt.namespaces, tt.name, got)
		}
	}
}

func TestEveryAppRouteGuardsItsNamespace(t *testing.T) {
	f := newFixture(t, func(cfg *Config) { cfg.Namespaces.Denied = []string{"podsvc-state"} })
	for _, rt := range allRoutes() {
		if !strings.Contains(rt.pattern, "{namespace}") {
			continue
		}
		for _, namespace := range []string{"kube-system", "podsvc-state"} {
			contains(t, f.do(f.example(rt, namespace)).problem(http.StatusForbidden).Detail, namespace)
		}
		f.do(f.example(rt, "kube%2Dsystem")).invalid("namespace")
		f.do(f.example(rt, "Shop")).invalid("namespace")
	}
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestJobsOfOtherNamespacesAreHidden(t *testing.T) {
	f := newFixture(t, func(cfg *Config) { cfg.Namespaces.Allowed = []string{"blog"} })
	f.get(jobPath).problem(http.StatusNotFound)
	f.get(jobPath + "/logs").problem(http.StatusNotFound)
	f.get("/v1/jobs").status(http.StatusOK)
	equal(t, "shop and blog visible", []bool{f.jobs.filter.Visible("shop"), f.jobs.filter.Visible("blog")}, []bool{false, true})
}
