//go:build clients

package clients

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/creack/pty"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// nginxForConsoles are the settings of docs/operating.md.
const nginxForConsoles = `proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;`

// console is "podsvc run -t" on a pseudo-terminal of 30 rows and 100 columns. Its out is the screen.
type console struct {
	*call
	keyboard *os.File
	before   *term.State
}

// openConsole passes args to "podsvc run -t".
func openConsole(app *rig.App, args ...string) *console {
	t := app.T
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), keyboard.Close() })
	c := &console{verb(app, "run", append([]string{"-t", "--image", app.Image}, args...)...), keyboard, rig.Must(term.GetState(int(keyboard.Fd())))(t)}
	c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr = terminal, terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	c.resize(30, 100)
	go func() { _, _ = io.Copy(&c.out, keyboard) }()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the screen:\n%s", &c.out)
		}
	})
	c.started()
	return c
}

func (c *console) resize(rows, columns uint16) {
	if err := pty.Setsize(c.keyboard, &pty.Winsize{Rows: rows, Cols: columns}); err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) shows(text string) { c.t.Helper(); c.out.await(c.t, text) }

func (c *console) types(keys, answer string) {
	c.t.Helper()
	rig.Must(c.keyboard.WriteString(keys))(c.t)
	c.shows(answer)
}

func (c *console) isRaw() bool {
	return *rig.Must(term.GetState(int(c.keyboard.Fd())))(c.t) != *c.before
}

// attachesAgain waits until that has happened so many times.
func (c *console) attachesAgain(times int) {
	c.t.Helper()
	rig.Eventually(c.t, "it has attached again", func() bool { return strings.Count(c.out.String(), "attached again") >= times && c.isRaw() })
}

func (c *console) ends(code int, lastWords string) {
	c.t.Helper()
	if c.exits(code); c.isRaw() {
		c.t.Error("the terminal is still raw")
	}
	c.shows(lastWords)
}

func newestJob(app *rig.App) client.Job {
	return rig.Must(app.Client.ListJobsWithResponse(app.T.Context(), &client.ListJobsParams{Namespace: app.Name}))(app.T).JSON200.Items[0]
}

func TestAConsoleIsATerminalOfWhichNothingIsStored(t *testing.T) {
	app := realApp(t)
	c := openConsole(app, "-e", "DATABASE=orders", "--", "sh", "-c", `stty size; seq 3; printf 'Name: '; read name; echo "hello $name"; exec sh`)
	c.shows("30 100\r\n1\r\n2\r\n3\r\nName: ")
	c.types("ann\r", "Name: ann\r\nhello ann\r\n")
	c.types("echo db=$DATABASE\r", "db=orders")
	c.resize(41, 133)
	c.types(`until stty size | grep 41; do sleep 0.1; done`+"\r", "41 133")
	c.types(`sh -c 'echo as$0; exec sleep 999' leep`+"\r", "asleep")
	c.types("\x03", "^C")
	c.types("echo code=$?\r", "code=130")

	job := newestJob(app)
	pod := "/v1/namespaces/" + app.Name + "/pods/" + app.Pods()[0].Name
	unseen := func(path string, want int) {
		t.Helper()
		if status, body, err := app.Fetch(t.Context(), path); err != nil || status != want || strings.Contains(body, "orders") {
			t.Errorf("%s: want %d and nothing of the console, got %d %s %v", path, want, status, body, err)
		}
	}
	unseen(pod+"/logs", http.StatusConflict)
	for _, path := range []string{pod, "/v1/namespaces/" + app.Name + "/logs", "/v1/jobs/" + job.ID + "/output"} {
		unseen(path, http.StatusOK)
	}
	if sent := rig.Must(app.Client.SendJobInputWithBodyWithResponse(t.Context(), job.ID, "application/octet-stream", strings.NewReader("exit\n")))(t); sent.StatusCode() != http.StatusConflict {
		t.Errorf("an input got %s", sent.Status())
	}
	followed := newCall(t, "curl", "-sSf", app.URL+"/v1/jobs/"+job.ID+"/output?follow=true").started()
	c.types("exit 5\r", "exit 5")
	c.ends(5, "\x1b[?25h")
	for _, path := range []string{"", "/logs", "/output"} {
		unseen("/v1/jobs/"+job.ID+path, http.StatusOK)
	}
	if output := followed.exits(0).out.String(); output != "" || len(app.Pods()) > 0 || strings.Count(c.out.String(), "30 100") != 1 {
		t.Errorf("want no output, no pod and no repeat; got %q and %d pods", output, len(app.Pods()))
	}
}

func TestAConsolesCommandNeedNotBeAShell(t *testing.T) {
	app := realApp(t)
	openConsole(app, "--", "echo", "$HOME", "$$", "a  b").ends(0, "$HOME $$ a  b\r\n")
	openConsole(app, "--", "absent").ends(127, "not found")
	openConsole(app, "--timeout", "2s", "--", "cat").ends(1, "TimedOut")
	c := openConsole(app, "--", "sh", "-c", "echo as$0; exec sleep 999", "leep")
	c.shows("asleep")
	c.types("\x03", "^C")
	c.ends(130, "^C")
}

func TestAConsoleHasTheVariablesThatDebiansShellDrops(t *testing.T) {
	app := realApp(t)
	dash, err := exec.LookPath("dash")
	if err != nil {
		cluster.Skip(t, "this test needs dash on PATH")
	}
	files := map[string]cluster.File{"/bin/sh": {Data: rig.Must(os.ReadFile(dash))(t), Mode: 0o755}}
	for word := range strings.FieldsSeq(newCall(t, "ldd", dash).exits(0).out.String()) {
		if strings.HasPrefix(word, "/") {
			files[word] = cluster.File{Data: rig.Must(os.ReadFile(word))(t), Mode: 0o755}
		}
	}
	image := rig.Name("dash") + ":1"
	if err := lab.Push(t.Context(), image, cluster.Image{Busybox: true, Files: files}); err != nil {
		t.Fatal(err)
	}
	app.Image = cluster.Registry + "/" + image
	c := openConsole(app, "-e", `db.pool-size=7 "$x"`, "--", "env")
	if c.ends(0, `db.pool-size=7 "$x"`); strings.Contains(c.out.String(), "PODSVC_COPY") {
		t.Error("the command sees the copy too")
	}
}

func TestASignalGivesTheTerminalBack(t *testing.T) {
	app := realApp(t)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		c := openConsole(app, "--", "sh")
		c.shows("/ # ")
		if !c.isRaw() || c.Process.Signal(signal) != nil {
			t.Fatal("the console is not open")
		}
		c.ends(130, "podsvc cancel")
	}
}

func TestAConsoleOutlastsALostConnection(t *testing.T) {
	app := realApp(t)
	proxy, sockets := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(app.URL))(t))), make(chan net.Conn, 10)
	proxy.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateHijacked {
			sockets <- conn
		}
	}
	proxy.Start()
	defer proxy.Close()
	c := openConsole(app, "--server", proxy.URL, "--", "sh")
	c.types("code=$((6*7)); echo a$code\r", "a42")
	_ = (<-sockets).Close()
	c.attachesAgain(1)
	c.types("exit $code\r", "exit $code")
	if c.ends(42, "exit $code"); strings.Count(c.out.String(), "a42") != 1 {
		t.Error("the output was repeated")
	}
}

func TestAConsoleOutlastsARestartBehindNginx(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	openConsole(app, "--server", behindNginx(t, app.Podsvc), "--", "sh").ends(2, "Upgrade and Connection")

	c := openConsole(app, "--server", behindNginx(t, app.Podsvc, nginxForConsoles), "--", "sh")
	c.types("kept=$((6*7)); echo a$kept\r", "a42")
	for n, grace := range []time.Duration{rig.WaitLimit, 0} {
		app.Process.Terminate(grace)
		rig.Eventually(t, "the terminal is given back meanwhile", func() bool { return !c.isRaw() })
		if err := app.Restart(); err != nil {
			t.Fatal(err)
		}
		c.attachesAgain(n + 1)
		c.types(fmt.Sprintf("echo %d-$kept\r", n), fmt.Sprint(n, "-42"))
	}
	app.Process.Kill()
	rig.Eventually(t, "the terminal is given back", func() bool { return !c.isRaw() })
	c.types("\x03", "interrupted")
	c.ends(130, "podsvc cancel")
}

func TestOnlyAConsoleWithNoOneAttachedIsRemoved(t *testing.T) {
	app := realApp(t)
	leader := lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	rig.Eventually(t, "the first replica leads", leader.Leads)
	app.Podsvc = lab.Serve(t, leader.State, "--namespaces", app.Name)
	successor := lab.Serve(t, leader.State, "--namespaces", app.Name)
	// This nginx would cut a console that is silent for as long as the test takes.
	attended := openConsole(app, "--server", behindNginx(t, app.Podsvc, nginxForConsoles, "proxy_read_timeout 30s;"), "--", "sh")
	attended.shows("/ # ")
	left := openConsole(app, "--server", successor.URL, "--", "sh")
	left.types("echo $((6*7))\r", "42")
	job := newestJob(app)
	_ = left.Process.Kill()
	leader.Process.Terminate(rig.WaitLimit)

	if failure := app.Expect(job, "Interrupted", "no one has been attached").Error; failure.LogTail != "" || len(app.Pods()) != 1 {
		t.Errorf("want one pod left and no log, got %d and %q", len(app.Pods()), failure.LogTail)
	}
	attended.types("exit 0\r", "exit 0")
	if attended.ends(0, "exit 0"); strings.Contains(attended.out.String(), "attached again") {
		t.Error("the connection was lost")
	}
}

func TestAConsoleIsOnlyForItsCallerAndWhileThatMayRun(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--auth", "kubernetes")
	own, other := app.Token(app.Name, "podsvc", "list pods", "create pods"), app.Token(app.Name, "podsvc", "list pods", "create pods")
	c := openConsole(app, "--token", own, "--", "sh")
	c.shows("/ # ")
	podsvc := rig.Must(client.NewClientWithResponses(app.URL, client.WithToken(own)))(t)
	id := rig.Must(podsvc.ListJobsWithResponse(t.Context(), &client.ListJobsParams{Namespace: app.Name}))(t).JSON200.Items[0].ID
	for want, header := range map[string]http.Header{
		"only the caller who has started": {"Authorization": {"Bearer " + other}},
		"another origin":                  {"Authorization": {"Bearer " + own}, "Origin": {"https://other.example"}},
	} {
		_, response, err := websocket.Dial(t.Context(), app.URL+"/v1/jobs/"+id+"/attach", &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial has read it.
		if err == nil || response == nil || response.StatusCode != http.StatusForbidden {
			t.Fatalf("%s: got %v", want, err)
		}
		contains(t, string(rig.Must(io.ReadAll(response.Body))(t)), want)
	}
	contains(t, app.Log(), `"action":"attach","outcome":"accepted"`, `"action":"attach","outcome":"refused"`)

	if err := app.Kube.RbacV1().RoleBindings(app.Name).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}
	c.ends(2, "may not create pods")
}
