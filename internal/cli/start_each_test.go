package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

// typesWorld has an app with three process types, one of them scheduled, and answers a route in turn.
func typesWorld(route string, answers ...http.Handler) world {
	w := answering(route, answers...)
	w.routes[statusRoute] = fake.JSON(`{"processes": [{"app_type": "report", "schedule": "@daily"}, {"app_type": "web", "schedule": ""}, {"app_type": "worker"}]}`)
	return w
}

func TestSeveralTypesGetAJobEachBeforeAnyIsFollowed(t *testing.T) {
	const restartRoute = "POST /v1/namespaces/shop/restart"
	for line, want := range map[string][]string{
		"scale web=2 worker=0": {scaleRoute + ` {"app_type":"web","replicas":"2"}`, scaleRoute + ` {"app_type":"worker","replicas":"0"}`},
		"restart":              {restartRoute + ` {"app_type":"web"}`, restartRoute + ` {"app_type":"worker"}`},
		"restart web worker":   {restartRoute + ` {"app_type":"web"}`, restartRoute + ` {"app_type":"worker"}`},
	} {
		got := typesWorld(scaleRoute, fake.JSON(succeededJob)).run(t, line+" -n shop --idempotency-key k")
		if got.code != 0 || !slices.Equal(got.requests[1:3], want) || !slices.Equal(got.keys, []string{"k:web", "k:worker"}) {
			t.Errorf("%s, with keys %q: %s", line, got.keys, got)
		}
	}
}

func TestOneFailedJobFailsTheVerbAndHidesNoOther(t *testing.T) {
	got := typesWorld(scaleRoute, fake.JSON(`{"id": "bad", "status": "failed"}`), fake.JSON(succeededJob)).run(t, "scale -n shop web=2 worker=2 -o json")
	if out := got.stdout.String(); got.code != exitFailed || !strings.HasPrefix(out, "{\n  \"items\"") || !strings.Contains(out, "failed") || !strings.Contains(out, "succeeded") {
		t.Error(got)
	}
}

func TestAScaleOfSeveralTypesSaysWhatItHasStarted(t *testing.T) {
	got := typesWorld(scaleRoute, fake.JSON(succeededJob)).run(t, "scale -n shop web=2 wroker=2")
	if got.code != exitWrongCall || len(got.keys) > 0 || !strings.Contains(got.stderr.String(), `"wroker"; the nearest is "worker"`) {
		t.Error(got)
	}
	got = typesWorld(scaleRoute, fake.JSON(`{"id": "j", "target": "web"}`), fake.Problem(http.StatusUnprocessableEntity)).run(t, "scale -n shop web=2 worker=9999")
	if got.code != exitWrongCall || !strings.Contains(got.stderr.String(), "have started, and go on:\n  web: podsvc job j\n") {
		t.Error(got)
	}
}
