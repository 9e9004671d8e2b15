package e2e

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func inStage(stage string) func(client.Job) bool {
	return func(job client.Job) bool { return job.Stage == stage }
}

func requireNothingLeft(app *rig.App) {
	app.T.Helper()
	if pods, secrets := len(app.Pods()), len(app.Secrets()); pods+secrets > 0 {
		app.T.Errorf("%d pods and %d Secrets are left", pods, secrets)
	}
}

func TestARunGivesItsExitCodeAndOutput(t *testing.T) {
	app := realApp(t)
	w := app.Script(`printf '%s|' "$http_proxy" "$HTTP_PROXY" "$0"; echo; sleep 1; printf 'no newline' >&2; sleep 1; exit 3`)
	w.Envs, w.Args = map[string]string{"http_proxy": "lower", "HTTP_PROXY": "a$$b"}, append(w.Args, "$$ $(http_proxy) $(Y)")
	job := app.Expect(app.Run(w), "NonZeroExit", "no newline")
	if output := app.Output(job); *job.Result.ExitCode != 3 || output != "lower|a$$b|$$ lower $(Y)|\nno newline" {
		t.Errorf("exit code %d, output %q", *job.Result.ExitCode, output)
	}
	requireNothingLeft(app)
}

func TestRunsAtOnceKeepApart(t *testing.T) {
	app := realApp(t)
	var jobs []client.Job
	for n := range 4 {
		jobs = append(jobs, app.Run(app.Script(fmt.Sprint("echo ", n))))
	}
	for n, job := range jobs {
		if job = app.Succeed(job); app.Output(job) != fmt.Sprintln(n) || *job.Result.ExitCode != 0 {
			t.Errorf("run %d printed %q", n, app.Output(job))
		}
	}
	requireNothingLeft(app)
}

func TestLongOutputStreamsWholeAndIsKeptByItsEnds(t *testing.T) {
	app := realApp(t)
	// The last sleep is for containerd 1.6, which drops what it has not read when a container ends.
	job := app.Run(app.Script("echo first; sleep 3; seq 1 15000 | xargs printf '%0100d\\n'; sleep 3"))
	var want strings.Builder
	for n := range 15000 {
		fmt.Fprintf(&want, "%0100d\n", n+1)
	}

	response := rig.Must(app.Client.GetJobOutput(t.Context(), job.ID, &client.GetJobOutputParams{Follow: true}))(t) //nolint:bodyclose // It is, below.
	defer response.Body.Close()
	live := bufio.NewReader(response.Body)
	if line := rig.Must(live.ReadString('\n'))(t); line != "first\n" || !strings.HasPrefix(app.Output(job), "first\n") {
		t.Errorf("the first line: %q", line)
	}
	if rest := string(rig.Must(io.ReadAll(live))(t)); rest != want.String() {
		t.Errorf("%d bytes were streamed, of %d", len(rest), want.Len())
	}

	job = app.Succeed(job)
	kept := app.Output(job)
	if !job.Result.OutputTruncated || len(kept) > 1_000_000 || !strings.HasPrefix(kept, "first\n"+want.String()[:400_000]) ||
		!strings.HasSuffix(kept, want.String()[want.Len()-400_000:]) {
		t.Errorf("%d bytes are kept; truncated: %v", len(kept), job.Result.OutputTruncated)
	}
}

// The lines fill more than one log file, and the kubelet rotates it while the command sleeps.
func TestOutputThatOutgrowsALogFileKeepsItsEnd(t *testing.T) {
	app := realApp(t)
	job := app.Succeed(app.Run(app.Script("seq 1 30000 | xargs printf '%0400d\\n'; sleep 12; echo last; sleep 1")))
	output := app.Output(job)
	noted := strings.Contains(output, "[podsvc: some output may be missing here]")
	if !strings.HasSuffix(output, "last\n") || !strings.Contains(output, "0030000\n") && !noted || noted != (len(job.Warnings) > 0) {
		t.Errorf("it ends with %q, and has the warnings %v", output[max(len(output)-100, 0):], job.Warnings)
	}
}

func TestARunThatIsStoppedKeepsItsOutputAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for outcome, stop := range map[string]func(*rig.App, client.Job){
		"canceled":    func(app *rig.App, job client.Job) { app.Cancel(job) },
		"Interrupted": func(app *rig.App, _ client.Job) { deletePod(app, app.Pods()[0].Name) },
		"TimedOut":    nil,
	} {
		t.Run(outcome, func(t *testing.T) {
			app := realApp(t)
			w := app.Script("trap 'echo stopping; sleep 1; exit 0' TERM; echo begun; while :; do sleep 1 & wait; done")
			w.PodTerminationGracePeriodSeconds = new(int64(30))
			if w.Envs = map[string]string{"A": "b"}; stop == nil {
				w.RunTimeout = 3
			}
			job := app.Run(w)
			if stop != nil {
				app.Until(job, "it runs", inStage("running"))
				rig.Eventually(t, "it has printed", func() bool { return app.Output(job) != "" })
				stop(app, job)
			}
			if job = app.Expect(job, outcome); app.Output(job) != "begun\nstopping\n" {
				t.Errorf("the output: %q", app.Output(job))
			}
			requireNothingLeft(app)
		})
	}
}
