package e2e

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func runWithInput(app *rig.App, script string) client.Job {
	w := app.Script(script)
	w.Stdin = true
	return app.Run(w)
}

// sendInput returns the answer's status, or 0 if there is none.
func sendInput(ctx context.Context, to *rig.Podsvc, job client.Job, input io.Reader) int {
	response, err := to.Client.SendJobInputWithBody(ctx, job.ID, "application/octet-stream", input)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// beginInput sends a first line, and waits until the command has printed it. The rest is for the test to write.
func beginInput(app *rig.App, to *rig.Podsvc, job client.Job) (rest *io.PipeWriter, status <-chan int) {
	input, rest := io.Pipe()
	app.T.Cleanup(func() { _ = rest.Close() })
	answered := make(chan int, 1)
	go func() {
		answered <- sendInput(app.T.Context(), to, job, io.MultiReader(strings.NewReader("first\n"), input))
	}()
	rig.Eventually(app.T, "the command has printed its first line", func() bool { return app.Output(job) == "first\n" })
	return rest, answered
}

func TestLongInputReachesTheCommandThroughAnyReplica(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	rig.Eventually(t, "the first replica leads", app.Leads)
	follower := lab.Serve(t, app.State, "--namespaces", app.Name)
	input := strings.Repeat("a secret row\x00\xff\n", 400_000)
	job := runWithInput(app, "md5sum; sleep 1")
	if status := sendInput(t.Context(), follower, job, strings.NewReader(input)); status != http.StatusNoContent {
		t.Errorf("the input got %d", status)
	}
	if job = app.Succeed(job); app.Output(job) != fmt.Sprintf("%x  -\n", md5.Sum([]byte(input))) {
		t.Errorf("the command printed %q", app.Output(job))
	}
	if log := follower.Log(); !strings.Contains(log, `"action":"input","outcome":"accepted"`) || strings.Contains(log, "secret row") {
		t.Errorf("the log lacks the audit line, or has the input:\n%s", log)
	}
	requireNothingLeft(app)
}

func TestARunTakesOneInput(t *testing.T) {
	app := realApp(t)
	job, deaf := runWithInput(app, "cat; sleep 1"), app.Run(app.Script(rig.Idle))
	rest, status := beginInput(app, app.Podsvc, job)
	for what, job := range map[string]client.Job{"a second input": job, "input for a run without stdin": deaf} {
		if status := sendInput(t.Context(), app.Podsvc, job, strings.NewReader("other\n")); status != http.StatusConflict {
			t.Errorf("%s got %d", what, status)
		}
	}
	app.Cancel(deaf)
	fmt.Fprintln(rest, "last")
	_ = rest.Close()
	if job = app.Succeed(job); <-status != http.StatusNoContent || app.Output(job) != "first\nlast\n" {
		t.Errorf("the command printed %q", app.Output(job))
	}
	if status := sendInput(t.Context(), app.Podsvc, job, strings.NewReader("late\n")); status != http.StatusConflict {
		t.Errorf("input for a finished run got %d", status)
	}
}

func TestACommandNeverSeesTheEndOfAnInputThatIsGivenUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		outcome string
		giveUp  func(app *rig.App, replica *rig.Podsvc, job client.Job, rest *io.PipeWriter)
	}{
		"the sender leaves": {"Interrupted", func(_ *rig.App, _ *rig.Podsvc, _ client.Job, rest *io.PipeWriter) {
			rest.CloseWithError(io.ErrUnexpectedEOF)
		}},
		"podsvc shuts down": {"Interrupted", func(_ *rig.App, replica *rig.Podsvc, _ client.Job, _ *io.PipeWriter) {
			replica.Process.Terminate(time.Minute)
		}},
		"the run is canceled": {"canceled", func(app *rig.App, _ *rig.Podsvc, job client.Job, _ *io.PipeWriter) { app.Cancel(job) }},
	} {
		t.Run(name, func(t *testing.T) {
			app := realApp(t)
			app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
			rig.Eventually(t, "the first replica leads", app.Leads)
			replica := lab.Serve(t, app.State, "--namespaces", app.Name)
			job := runWithInput(app, "cat; echo committed; sleep 1")
			rest, _ := beginInput(app, replica, job)
			c.giveUp(app, replica, job, rest)
			if job = app.Expect(job, c.outcome); strings.Contains(app.Output(job), "committed") {
				t.Errorf("the command printed %q", app.Output(job))
			}
			requireNothingLeft(app)
		})
	}
}

func TestARunWhoseInputDiesWithPodsvcIsInterrupted(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	job := runWithInput(app, "cat; sleep 1")
	beginInput(app, app.Podsvc, job)
	app.Process.Kill()
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	app.Expect(job, "Interrupted", "input")
}

func TestARunWhoseConnectionToTheNodeIsLostIsInterruptedAndKeepsItsOutput(t *testing.T) {
	app, proxy := realApp(t), lab.NewProxy(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--kubeconfig", proxy.Kubeconfig)
	connected, disconnect := context.WithCancel(t.Context())
	defer disconnect()
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/attach") {
			ctx, cancel := context.WithCancel(r.Context())
			defer context.AfterFunc(connected, cancel)()
			r = r.WithContext(ctx)
		}
		upstream.ServeHTTP(w, r)
	})
	job := runWithInput(app, "cat; echo committed; sleep 1")
	_, status := beginInput(app, app.Podsvc, job)
	disconnect()
	if job = app.Expect(job, "Interrupted", "input"); <-status != http.StatusBadGateway || !strings.HasPrefix(app.Output(job), "first\n") {
		t.Errorf("the command printed %q", app.Output(job))
	}
}

func TestACommandNeedNotReadItsInput(t *testing.T) {
	app := realApp(t)
	unsent, unread, empty := runWithInput(app, "true"), runWithInput(app, "head -1; sleep 1"), runWithInput(app, "cat")
	sendInput(t.Context(), app.Podsvc, unread, strings.NewReader(strings.Repeat("a row\n", 30_000)))
	sendInput(t.Context(), app.Podsvc, empty, http.NoBody)
	for _, job := range []client.Job{unsent, unread, empty} {
		app.Succeed(job)
	}
}

func TestACommandThatEndsLongBeforeItsInputIsInterrupted(t *testing.T) {
	app := realApp(t)
	job := runWithInput(app, "head -c 1")
	sendInput(t.Context(), app.Podsvc, job, rand.Reader)
	app.Expect(job, "Interrupted", "input")
}

func TestAReleasesOutputEndsWithItsCommand(t *testing.T) {
	app := realApp(t)
	status, job, err := app.Send(t.Context(), app.Name, rig.Request{Path: "releases", Body: map[string]any{
		"version": "v1", "image": app.Image, "release_command": map[string]any{"command": []string{"sh", "-c", "printf migrated; sleep 1"}},
		"processes": map[string]any{"web": map[string]any{"tags": map[string]string{"pool": "none"}}}, "grace": map[string]int{"unschedulable": 600},
	}}, "")
	if err != nil {
		t.Fatal(status, err)
	}
	follow := func(offset int) (string, *http.Response) {
		response := rig.Must(app.Client.GetJobOutput(t.Context(), job.ID, &client.GetJobOutputParams{Follow: true, Offset: offset}))(t)
		defer response.Body.Close()
		return string(rig.Must(io.ReadAll(response.Body))(t)), response
	}
	if output, _ := follow(0); output != "migrated" { //nolint:bodyclose // It is, in follow.
		t.Errorf("the output is %q", output)
	}
	rest, response := follow(3) //nolint:bodyclose // It is, in follow.
	if rest != "rated" || response.ContentLength != 5 || response.Header.Get("Podsvc-Output-Size") != "8" || app.Job(job).Status.Finished() {
		t.Errorf("the rest is %q, with %v, and the job is %s", rest, response.Header, app.Job(job).Status)
	}
	app.Cancel(job)
}
