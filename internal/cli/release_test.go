package cli

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/clients/fake"
)

const releaseRoute = "POST /v1/namespaces/shop/releases"

func TestACanaryFlagReplacesOnlyItsOwnField(t *testing.T) {
	for _, c := range []struct{ file, flags, want string }{
		{"version: v1", "", `{"version":"v1"}`},
		{"version: v1", "--canary-pods 0", `"canary":{"pods":"0"}`},
		{"canary: {pods: 2, seconds: 9}", "--canary-seconds 0", `"canary":{"pods":"2","seconds":"0"}`},
		{"canary: off", "--canary-pods 1", "stdin:1: canary must map names to values"},
	} {
		if got := (world{stdin: strings.NewReader(c.file)}).run(t, "release -n shop -f - "+c.flags); !strings.Contains(strings.Join(got.requests, "")+got.stderr.String(), c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

// releaseWorld has a release whose verify command is first queued, and then as verify says.
func releaseWorld(verify string, missingBytes int) world {
	release := func(status, verify string) http.Handler {
		return fake.JSON(`{"id": "j", "kind": "release", "status": "` + status + `", "steps": [{"name": "release_command"}, {"name": "verify_command", ` + verify + `}]}`)
	}
	return world{stdin: strings.NewReader("version: v1"), routes: map[string]http.Handler{
		releaseRoute:     release("running", `"status": "queued"`),
		"GET /v1/jobs/j": release("succeeded", verify),
		"GET /v1/jobs/j/output": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			output, known := map[string]string{"": "migrated\n", "verify_command": "it works\n"}[r.FormValue("step")]
			if !known {
				fake.Problem(http.StatusUnprocessableEntity)(w, r)
				return
			}
			w.Header().Set("Podsvc-Output-Size", strconv.Itoa(len(output)+missingBytes))
			fake.Reply(http.StatusOK, "text/plain", output)(w, r)
		}),
	}}
}

const begunStep = `"status": "succeeded", "started_at": "2026-01-01T00:00:01Z"`

func TestAReleaseShowsTheOutputOfEachCommandThatRuns(t *testing.T) {
	for _, line := range []string{"release -n shop -f -", "job j"} {
		if got := releaseWorld(begunStep, 0).run(t, line); got.code != 0 || !strings.Contains(got.stderr.String(), "  | migrated\n  verify | it works\n") {
			t.Errorf("%s: %s", line, got)
		}
		if got := releaseWorld(`"status": "skipped"`, 0).run(t, line); got.code != 0 || strings.Contains(got.String(), "verify") {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAStepsOutputComesAloneAndWhole(t *testing.T) {
	if got := releaseWorld(begunStep, 0).run(t, "job j --step verify_command"); got.code != 0 || got.stdout.String() != "it works\n" || got.stderr.Len() > 0 {
		t.Error(got)
	}
	if got := releaseWorld(begunStep, 1).run(t, "job j --step verify_command"); got.code != exitFailed || !strings.Contains(got.stderr.String(), "incomplete") {
		t.Error(got)
	}
	if got := releaseWorld(begunStep, 0).run(t, "job j --step check"); got.code != exitWrongCall {
		t.Error(got)
	}
}

func TestAReleaseIsFollowedThroughStepsThatAppearLater(t *testing.T) {
	w := releaseWorld(begunStep, 0)
	w.routes[releaseRoute] = fake.JSON(`{"id": "j", "kind": "release", "status": "queued", "steps": [{"name": "check"}], "meta": {"commit": "4f2a"}}`)
	got := w.run(t, "release -n shop --image a")
	if log := got.stderr.String(); got.code != 0 || !strings.Contains(log, "job j\n  commit=4f2a\n") || !strings.Contains(log, "  | migrated\n  verify | it works\n") {
		t.Error(got)
	}
}
