package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

const (
	planRoute  = "POST /v1/namespaces/shop/plan"
	diffFields = `"version": "v3", "from": "v1", "variables": {"added": ["A"], "changed": ["B"], "removed": ["C"]}, "processes": [
		{"app_type": "clock", "action": "keep"}, {"app_type": "cron", "action": "remove"}, {"app_type": "mail", "action": "leave"},
		{"app_type": "new", "action": "create", "changes": [{"field": "args", "to": ["a <b>\u001b"]}]},
		{"app_type": "web", "action": "update", "changes": [{"field": "cpu", "from": "1"}, {"field": "replicas", "from": 2, "to": 0}]},
		{"app_type": "worker", "action": "update"}]`
	diffText = `v1 -> v3
  clock  the same, but a new version replaces its pods
- cron
  mail  not in this release, and left as it is
+ new
    + args: ["a <b>\u001b"]
~ web
    - cpu: "1"
    ~ replicas: 2 -> 0
~ worker  only its variables
  variables
    + A
    ~ B
    - C
`
)

func TestADiffAndAPlanMarkEachChange(t *testing.T) {
	answer := fake.JSON("{" + diffFields + "}")
	w := world{routes: map[string]http.Handler{planRoute: answer, "GET /v1/namespaces/shop/releases/v3/diff": answer}}
	for line, want := range map[string]string{
		"diff v3": "/releases/v3/diff?from=", "diff v1 v3": "/releases/v3/diff?from=v1", "release --image a --plan": `/plan {"base":"current","image":"a"}`,
	} {
		if got := w.run(t, line+" -n shop"); got.code != 0 || got.stdout.String() != diffText || len(got.requests) != 1 || !strings.HasSuffix(got.requests[0], want) {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAPlanWithAProblemFails(t *testing.T) {
	w := answering(planRoute, fake.JSON("{"+diffFields+`, "problems": [{"reason": "ReleaseConflict", "message": "v3 is taken"}]}`))
	for format, want := range map[string]string{"text": diffText + "\nproblem: ReleaseConflict\n  cause  v3 is taken\n", "json": `"reason": "ReleaseConflict"`} {
		if got := w.run(t, "release -n shop --base v1 --plan -o "+format); got.code != exitFailed || !strings.Contains(got.stdout.String(), want) {
			t.Error(got)
		}
	}
}

func TestAReleaseIsShownAsItWasMade(t *testing.T) {
	got := answering("GET /v1/namespaces/shop/releases/v3", fake.JSON(`{"version": "v3", "current": true, "meta": {"user": "ann", "commit": "4f2a"},
		"config_names": ["KEY"], "request": {"env_names": ["PORT"], "processes": {"web": {"run_timeout": 1000000}, "worker": {}}}}`)).run(t, "releases -n shop v3")
	for _, want := range []string{"v3 (current)\n", "meta     commit=4f2a  user=ann\nconfig   KEY\n", "env_names: [\"PORT\"]\nprocesses:\n  web:\n    run_timeout: 1000000\n  worker: {}\n"} {
		if got.code != 0 || !strings.Contains(got.stdout.String(), want) {
			t.Errorf("want %q: %s", want, got)
		}
	}
}
