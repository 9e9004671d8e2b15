package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

const statusRoute = "GET /v1/namespaces/shop/status"

func TestWhatAVerbAsksAndShows(t *testing.T) {
	const app = `{"namespace": "shop", "health": "degraded", "processes": [{"app_type": "web", "problem": {"reason": "CrashLoop"}}]}`
	routes := map[string]http.Handler{
		statusRoute: fake.JSON(app),
		"GET /v1/apps": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			pages := map[string]string{"": `{"items": [{"namespace": "blog"}], "next_cursor": "c"}`, "c": `{"items": [` + app + `]}`}
			fake.JSON(pages[r.FormValue("cursor")])(w, r)
		}),
		"GET /v1/namespaces/shop/releases": fake.JSON(`{"items": [{"version": "v2", "current": true}], "newer_field": 1}`),
		"GET /v1/namespaces/shpo/releases": fake.JSON(`{"items": []}`),
		"GET /v1/namespaces/shpo/status":   fake.Problem(http.StatusNotFound),
		"GET /v1/namespaces/shop/logs":     fake.Reply(http.StatusOK, "text/plain", "web-1 2026-01-01T00:00:01Z hello\n"),
		"GET /v1/namespaces/shop/pods":     fake.JSON(`{"items": [{"name": "web-1", "state": "crashed", "restarts": 3, "problem": {"reason": "CrashLoop"}}]}`),
		"GET /v1/namespaces/blog/status":   fake.JSON(app),
		"GET /v1/namespaces/blog/pods":     fake.JSON(`{"items": []}`),
		"GET /v1/namespaces/blog/logs":     fake.Reply(http.StatusOK, "text/plain", ""),
		"GET /v1/jobs":                     fake.JSON(`{"items": [` + succeededJob + `], "next_cursor": "c"}`),
		"GET /v1/jobs/bad":                 fake.JSON(`{"id": "bad", "status": "failed", "error": {"reason": "ImagePull"}}`),
		"POST /v1/jobs/j/cancel":           fake.Problem(http.StatusConflict),
		"POST /v1/jobs/slow/cancel":        fake.JSON(`{"id": "slow", "status": "running"}`),
		"GET /v1/jobs/slow/logs":           fake.JSON(`{"items": [{"message": "going back"}], "next": 1}`),
		"GET /v1/jobs/slow":                fake.JSON(`{"id": "slow", "status": "canceled"}`),
	}
	for line, want := range map[string]struct {
		code                 int
		asks, stdout, stderr string
	}{
		"status":                          {code: 1, asks: "cursor=c", stdout: "web: CrashLoop"},
		"status -o json":                  {code: 1, stdout: `"namespace": "blog"`},
		"status -n shop":                  {code: 1, stdout: "PROCESS"},
		"releases -n shop":                {stdout: "v2 (current)"},
		"releases -n shop -o json":        {stdout: `"newer_field": 1`},
		"releases -n shpo":                {code: 2, stderr: "podsvc says no"},
		"logs -n shop web --tail 0":       {asks: "tail=0", stdout: "web-1 hello\n"},
		"logs -n shop --timestamps":       {stdout: "web-1 2026-01-01T00:00:01Z hello\n"},
		"logs -n shop --previous":         {asks: "previous=true", stdout: "web-1 hello\n"},
		"pods -n shop web":                {asks: "app_type=web", stdout: "CrashLoop\n"},
		"pods -n shop -o json":            {stdout: `"restarts": 3`},
		"pods -n blog wbe":                {stderr: `blog has no process type "wbe"; the nearest is "web"`},
		"logs -n blog wbe":                {stderr: `blog has no process type "wbe"; the nearest is "web"`},
		"pods -n shpo":                    {code: 2, stderr: "podsvc says no"},
		"logs -n shop -o json":            {stdout: `{"pod":"web-1","time":"2026-01-01T00:00:01Z","text":"hello"}`},
		"jobs --status queued,running":    {asks: "status=queued&status=running", stdout: "scale shop", stderr: "raise --limit"},
		"job j":                           {stderr: "scale shop succeeded"},
		"job bad":                         {code: 1, stderr: "ImagePull"},
		"cancel slow":                     {asks: "logs?after=1", stderr: "going back"},
		"cancel j":                        {code: 1, stderr: "had its verdict before it could be canceled"},
		"__complete scale -n shop w":      {stdout: "web=\n"},
		"__complete rollback -n shop v":   {stdout: "v2\n"},
		"__complete status --namespace s": {stdout: "blog\nshop\n"},
	} {
		got := world{routes: routes}.run(t, line)
		if got.code != want.code || !strings.Contains(strings.Join(got.requests, "\n"), want.asks) ||
			!strings.Contains(got.stdout.String(), want.stdout) || !strings.Contains(got.stderr.String(), want.stderr) {
			t.Errorf("%s: %s", line, got)
		}
	}
}
