//go:build clients

package clients

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// nginxConfig leaves each setting of the proxy at its default but for those that a test adds, and has gzip on as Debian does.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; gzip on;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server { listen %s; location / { proxy_pass %s; %s } }
}`

// behindNginx returns the URL of an nginx in front of a podsvc.
func behindNginx(t *testing.T, podsvc *rig.Podsvc, settings ...string) string {
	program, err := exec.LookPath("nginx")
	if err != nil {
		cluster.Skip(t, "this test needs nginx on PATH")
	}
	address := rig.Must(rig.FreeAddress())(t)
	config := file(t, "nginx.conf", fmt.Sprintf(nginxConfig, address, podsvc.URL, strings.Join(settings, " ")))
	process := rig.Must(lab.Run(rig.Name("nginx"), exec.CommandContext(context.Background(), program, "-e", "stderr", "-p", t.TempDir(), "-c", config)))(t)
	t.Cleanup(process.Kill)
	proxy := rig.Podsvc{URL: "http://" + address}
	rig.Eventually(t, "nginx answers", func() bool {
		if err := process.Err(); err != nil {
			t.Fatal(err)
		}
		status, _, _ := proxy.Fetch(t.Context(), "/readyz")
		return status == http.StatusOK
	})
	return proxy.URL
}

func TestThePageSignsInAndOutlastsARestartBehindNginx(t *testing.T) {
	app := realApp(t)
	const token = "a-token-that-is-long-enough-to-be-accepted"
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--auth", "token", "--token-file", file(t, "tokens", token))
	b := newBrowser(t)
	b.refusalsExpected.Store(true)
	b.do(chromedp.Navigate(behindNginx(t, app.Podsvc) + "/ui"))
	b.shows("only callers with a token")
	b.signIn("wrong")
	b.shows("does not accept that token")
	b.signIn(token)
	run := verb(app, "run", "--token", token, "--image", app.Image, "--", "sh", "-c", "for i in $(seq 40); do echo -n $i,; echo; sleep 0.5; done; sleep 1").started()
	b.click(app.Name + ": run")
	b.shows("2,\n")
	if kept := evaluate[string](b, "JSON.stringify([localStorage, document.cookie, location.href])"); strings.Contains(kept, token) {
		t.Errorf("the token outlives the tab: %s", kept)
	}

	app.Process.Kill()
	b.shows("Disconnected")
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	run.exits(0)
	b.shows("Output\n"+run.out.String(), "succeeded")
	b.drops("Disconnected")
}

func TestThePageFollowsAndCancelsAJobInSevenTabsBehindNginx(t *testing.T) {
	app := realApp(t)
	job := app.Run(app.Script("echo $((6*7)) rows; " + rig.Idle))
	address := behindNginx(t, app.Podsvc) + "/ui/jobs/" + job.ID
	tabs := []*browser{newBrowser(t)}
	for n := range 7 {
		if n > 0 {
			tabs = append(tabs, tabs[0].newWindow())
		}
		tabs[n].refusalsExpected.Store(true) // A pod that is gone has no log.
		tabs[n].do(chromedp.Navigate(address))
		tabs[n].shows("42 rows")
	}
	tabs[6].click("Cancel job")
	tabs[6].click("Yes, cancel it")
	app.Expect(job, "canceled")
	for _, tab := range tabs {
		tab.shows("Canceled. Asked for by anonymous.", "42 rows")
		tab.lacks("Disconnected")
	}
}

func TestASilentLogIsKeptAliveThroughNginx(t *testing.T) {
	app := realApp(t)
	const pod = "quiet"
	quiet := app.Script("echo hello; " + rig.Idle)
	quiet.Name, quiet.MinReadySeconds = pod, new(int32(0))
	app.Succeed(app.Create(quiet))
	logs := behindNginx(t, app.Podsvc) + "/v1/namespaces/" + app.Name
	follow := func(path, encoding string) *bufio.Reader {
		ctx, cancel := context.WithTimeout(t.Context(), rig.WaitLimit)
		request := rig.Must(http.NewRequestWithContext(ctx, http.MethodGet, logs+path+"?follow=true", nil))(t)
		request.Header.Set("Accept-Encoding", encoding)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close(); cancel() })
		return bufio.NewReader(response.Body)
	}
	next := func(log io.Reader, want string) {
		t.Helper()
		got := make([]byte, len(want))
		if _, err := io.ReadFull(log, got); err != nil || string(got) != want {
			t.Fatalf("want %q, got %q: %v", want, got, err)
		}
	}
	plain := follow("/logs", "identity")
	zipped := map[string]*bufio.Reader{pod + " hello\n": follow("/logs", "gzip"), "hello\n": follow("/pods/"+pod+"/logs", "gzip")}

	next(plain, pod+" hello\n[podsvc: no new lines]\n")
	for line, log := range zipped {
		next(rig.Must(gzip.NewReader(log))(t), line)
		const emptyBlock = "\x00\x00\x00\xff\xff"
		next(log, emptyBlock)
	}
}
