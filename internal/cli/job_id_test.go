package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

func TestAJobIsFoundByOneEndOfItsIDOnAnyPage(t *testing.T) {
	w := world{routes: map[string]http.Handler{
		"GET /v1/jobs": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			pages := map[string]string{"": `{"items": [{"id": "aaaa1-cccc-bbbb"}], "next_cursor": "c"}`, "c": `{"items": [{"id": "aaaa2-dddd"}]}`}
			fake.JSON(pages[r.FormValue("cursor")])(w, r)
		}),
		"GET /v1/jobs/aaaa2-dddd":         fake.JSON(`{"id": "aaaa2-dddd", "status": "succeeded"}`),
		"POST /v1/jobs/aaaa2-dddd/cancel": fake.JSON(`{"id": "aaaa2-dddd", "status": "canceled"}`),
	}}
	for line, want := range map[string]struct {
		code int
		says string
	}{
		"job aaaa2":        {0, "job aaaa2-dddd"},
		"job DDDD":         {0, "job aaaa2-dddd"},
		"cancel dddd":      {0, "canceled"},
		"cancel aaaa":      {2, "2 jobs begin or end with aaaa; give more of it\n  aaaa1-cccc-bbbb"},
		"cancel ddd":       {2, "at least 4 characters"},
		"job cccc -n shop": {2, "no job of shop has"},
	} {
		w.routes["GET /v1/jobs/"+strings.Fields(line)[1]] = fake.Problem(http.StatusNotFound)
		if got := w.run(t, line); got.code != want.code || !strings.Contains(got.stderr.String(), want.says) {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAStepsOutputWaitsUntilTheReleaseIsWorkedOut(t *testing.T) {
	w := releaseWorld(begunStep, 0)
	queued := fake.JSON(`{"id": "j", "kind": "release", "status": "queued", "steps": [{"name": "check"}]}`)
	w.routes["GET /v1/jobs/j"] = fake.InTurn(queued, queued, w.routes["GET /v1/jobs/j"])
	if got := w.run(t, "job j --step verify_command"); got.stdout.String() != "it works\n" || len(got.requests) < 4 || !strings.Contains(got.requests[3], "/output") {
		t.Error(got)
	}
}
