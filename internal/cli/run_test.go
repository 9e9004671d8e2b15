package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/podsvc/podsvc/test/clients/fake"
)

const (
	runRoute    = "POST /v1/namespaces/shop/run"
	inputRoute  = "POST /v1/jobs/j/input"
	cancelRoute = "POST /v1/jobs/j/cancel"
)

// runWorld has a run that prints "out", and exits with 5 a second after it has started. Its standard input is a file.
func runWorld(outputSize string, inputAnswer http.Handler) world {
	file, _ := fstest.MapFS{"rows": {Data: []byte("row")}}.Open("rows")
	return world{stdin: file, routes: map[string]http.Handler{
		runRoute:   fake.JSON(`{"id": "j", "kind": "run", "status": "running", "stage": "running"}`),
		inputRoute: inputAnswer,
		"GET /v1/jobs/j": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			fake.JSON(`{"id": "j", "kind": "run", "status": "failed", "error": {"reason": "NonZeroExit", "exit_code": 5}}`)(w, r)
		}),
		"GET /v1/jobs/j/output": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Podsvc-Output-Size", outputSize)
			fake.Reply(http.StatusOK, "text/plain", "out")(w, r)
		}),
	}}
}

func TestARunPassesOnItsInputItsOutputAndItsExitCode(t *testing.T) {
	got := runWorld("3", nil).run(t, "run -n shop --from web cat")
	if got.code != 5 || got.stdout.String() != "out" || !strings.Contains(got.requests[0], `"stdin":true`) || !slices.Contains(got.requests, inputRoute+" row") {
		t.Error(got)
	}
	got = runWorld("3", nil).run(t, "run -n shop --from web --no-input -o json cat")
	if got.code != 5 || !strings.Contains(got.stdout.String(), `"output": "out"`) || strings.Contains(got.String(), "row") {
		t.Error(got)
	}
}

func TestARunFailsIfItsOutputIsIncomplete(t *testing.T) {
	if got := runWorld("4", nil).run(t, "run -n shop --from web cat"); got.code != exitFailed || !strings.Contains(got.stderr.String(), "output is incomplete") {
		t.Error(got)
	}
}

func TestARunSendsItsInputAgainAfterAProxyHasTakenIt(t *testing.T) {
	got := runWorld("3", fake.InTurn(fake.Answer{Status: 503}, fake.JSON(""))).run(t, "run -n shop --from web cat")
	if got.code != 5 || strings.Count(strings.Join(got.requests, "\n"), inputRoute+" row") != 2 || slices.Contains(got.requests, cancelRoute) {
		t.Error(got)
	}
}

func TestARunIsCanceledOnlyIfItWouldWaitInVainForItsInput(t *testing.T) {
	for answer, canceled := range map[fake.Answer]bool{
		{Status: 503, From: "podsvc"}: true,
		{Status: 502, From: "podsvc"}: false,
		{Status: 502, From: "proxy"}:  true,
		{}:                            true,
	} {
		got := runWorld("3", answer).run(t, "run -n shop --from web --retry-for 600ms cat")
		if got.code != exitFailed || slices.Contains(got.requests, cancelRoute) != canceled || !strings.Contains(got.stderr.String(), "the input could not be sent") {
			t.Errorf("%+v: %s", answer, got)
		}
	}
}

func TestARunIsFromWebOrTheOnlyProcessType(t *testing.T) {
	for processes, want := range map[string]string{
		`{"app_type": "cron"}, {"app_type": "web"}`:  `"from":"web"`,
		`{"app_type": "cron"}`:                       `"from":"cron"`,
		`{"app_type": "cron"}, {"app_type": "mail"}`: "pass --from with one of cron, mail",
		``: "so pass --image",
	} {
		got := answering(statusRoute, fake.JSON(`{"processes": [`+processes+`]}`)).run(t, "run -n shop ls")
		if !strings.Contains(strings.Join(got.requests, "\n")+got.stderr.String(), want) {
			t.Errorf("[%s]: %s", processes, got)
		}
	}
}

const scheduledApp = `{"namespace": "shop", "health": "healthy", "processes": [{"app_type": "web"},
	{"app_type": "report", "schedule": "30 2 * * *", "time_zone": "UTC", "last_run": null, "next_run": "2030-06-15T12:30:00Z"}]}`

func TestOnlyAScheduledTypeRunsWithNoCommand(t *testing.T) {
	for flags, want := range map[string]string{"--from report": runRoute + ` {"from":"report"}`, "--from web": "give a command", "": "give a command"} {
		got := answering(statusRoute, fake.JSON(scheduledApp)).run(t, strings.TrimSpace("run -n shop --no-input "+flags))
		if !strings.Contains(strings.Join(got.requests, "\n")+got.stderr.String(), want) {
			t.Errorf("%q: %s", flags, got)
		}
	}
}

func TestAStatusSaysWhenATypeRuns(t *testing.T) {
	got := answering(statusRoute, fake.JSON(scheduledApp)).run(t, "status -n shop")
	if got.code != 0 || !strings.Contains(got.stdout.String(), `report runs at "30 2 * * *" in UTC; last run: none, next run: 2030-06-1`) {
		t.Error(got)
	}
}

func TestADetachedRunPrintsItsJobAndDropsNoInput(t *testing.T) {
	got := runWorld("3", nil).run(t, "run -n shop --from web --detach --no-input ls")
	if got.code != 0 || got.stdout.String() != "j\n" || !strings.Contains(got.stderr.String(), "podsvc job j") ||
		!slices.Equal(got.requests, []string{runRoute + ` {"command":["ls"],"from":"web"}`}) {
		t.Error(got)
	}
	if got = (world{}).run(t, "run -n shop --from web -d -o json ls"); got.code != 0 || !strings.Contains(got.stdout.String(), `"id": "j"`) {
		t.Error(got)
	}
	got = runWorld("3", nil).run(t, "run -n shop --from web --detach cat")
	if got.code != exitWrongCall || len(got.requests) > 0 || !strings.Contains(got.stderr.String(), "--detach cannot send standard input") {
		t.Error(got)
	}
}

func TestAConsoleIsNotStartedWithoutATerminal(t *testing.T) {
	for flags, want := range map[string]string{"": "needs a terminal", "--detach": "cannot go with", "-o json": "cannot go with"} {
		got := runWorld("3", nil).run(t, "run -n shop --from web -t "+flags+" sh")
		if got.code != exitWrongCall || !strings.Contains(got.stderr.String(), want) || len(got.requests) > 0 {
			t.Error(got)
		}
	}
}
