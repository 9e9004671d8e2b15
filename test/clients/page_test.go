//go:build clients

package clients

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

var screenshots = flag.String("screenshots", "", "the folder in which to keep a picture of each view")

const markup = "<img src=x onerror=alert(1)><b>bold</b>"

func TestThePageShowsAReleaseFailAndCancelsAJob(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	b := newBrowser(t)
	keepsText := func() {
		t.Helper()
		if b.shows(markup); evaluate[int](b, "document.querySelectorAll('main img, main b').length") > 0 {
			t.Error("text has become markup")
		}
	}
	b.do(chromedp.Navigate(app.URL + "/ui"))
	b.shows("There is no app", "No job is queued")
	good := app.WholeApp("v1")
	good.ReleaseSummary = markup
	app.Succeed(app.Release(good))
	b.click(app.Name)
	b.shows("healthy", "current")
	keepsText()

	bad := app.WholeApp("v2")
	bad.MinReadySeconds, bad.MaxRestarts = new(int32(5)), new(int32(1))
	bad.ReleaseCommand = client.Process{Args: []string{"sh", "-c", "echo 3 tables migrated; sleep 1"}}
	bad.Processes["worker"] = client.Process{Args: []string{"echo '" + markup + "'; sleep 1; exit 3"}}
	app.Release(bad)
	b.click("release v2")
	b.shows("3 tables migrated", "rollout:worker", "CrashLoop container "+app.Name+"-worker exited with code 3, 2 times", "Rolled back.")
	keepsText()

	unready := app.Script(rig.Idle)
	unready.Version, unready.Healthcheck.ReadinessProbe = "v3", &client.Probe{Exec: &client.ExecProbe{Command: []string{"sh", "-c", "echo '" + markup + "'; exit 1"}}}
	unready.Healthcheck.ReadinessProbe.InitialDelaySeconds, unready.Healthcheck.ReadinessProbe.PeriodSeconds = new(int32(0)), 1
	job := app.Deploy(unready)
	b.do(chromedp.Navigate(app.URL + "/ui/jobs/" + job.ID))
	b.shows("ReadinessFailed")
	keepsText()
	b.click("Cancel job")
	b.click("Yes, cancel it")
	app.Expect(job, "canceled")
	b.shows("canceled", "Rolled back.")
}

func TestThePageSignsInAndOutlastsARestart(t *testing.T) {
	app := realApp(t)
	const token = "a-token-that-is-long-enough-to-be-accepted"
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--auth", "token", "--token-file", file(t, "tokens", token))
	run := verb(app, "run", "--token", token, "--image", app.Image, "--", "sh", "-c", "for i in $(seq 40); do echo -n $i,; echo; sleep 0.5; done; sleep 1").started()

	b := newBrowser(t)
	b.refusalsExpected.Store(true)
	b.do(chromedp.Navigate(app.URL + "/ui"))
	b.shows("only callers with a token")
	b.do(chromedp.KeyEvent("wrong\r"))
	b.shows("does not accept that token")
	b.do(chromedp.KeyEvent(token + "\r"))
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
	b.until("its connection back", func(shown string) bool { return !strings.Contains(shown, "Disconnected") })
}

func TestEachViewFitsAPhoneAndADesktop(t *testing.T) {
	lab.RequireRealNode(t)
	lab.RequireOwnCluster(t)
	t.Parallel()
	podsvc := lab.Serve(t, rig.Name("state"), "--namespaces", "shop,blog,billing")
	shop, blog, billing := podsvc.NewAppNamed(t, "shop"), podsvc.NewAppNamed(t, "blog"), podsvc.NewAppNamed(t, "billing")
	crash := client.Process{Args: []string{"echo connecting to postgres://db:5432/shop; sleep 1; echo 'error: relation \"coupons\" does not exist'; exit 3"}}

	broken, first := billing.WholeApp("v12"), shop.WholeApp("v7")
	broken.Processes["worker"], broken.Rollback, broken.MinReadySeconds = crash, new(false), new(int32(5))
	first.ReleaseSummary, first.Processes["web"] = "show delivery times", client.Process{Replicas: new(int32(3))}
	billing.Release(broken)
	shop.Release(first)
	blog.Succeed(blog.Release(blog.WholeApp("v3")))
	stalled := blog.Stalled("v4")
	blog.Deploy(stalled)
	next := shop.WholeApp("v8")
	next.Processes["worker"], next.MinReadySeconds, next.WatchSeconds = crash, new(int32(5)), nil
	next.ReleaseCommand = client.Process{Args: []string{"sh", "-c", "echo Applying shop.0042_orders... OK; sleep 3"}}
	failed := shop.Expect(shop.Release(next), "CrashLoop")

	b := newBrowser(t)
	for view, page := range map[string]struct{ path, shows string }{
		"apps": {"/ui", "CrashLoop"}, "app": {"/ui/apps/billing", "coupons"}, "well": {"/ui/apps/shop", "delivery"}, "job": {"/ui/jobs/" + failed.ID, "0042_orders"},
	} {
		b.do(chromedp.Navigate(podsvc.URL + page.path))
		b.shows(page.shows)
		for _, width := range []int64{1280, 390} {
			b.do(chromedp.EmulateViewport(width, 720))
			if wide := evaluate[int64](b, "document.documentElement.scrollWidth"); wide > width {
				t.Errorf("%s is %d pixels wide in a window of %d", view, wide, width)
			}
			for _, scheme := range []string{"light", "dark"} {
				b.keepPicture(fmt.Sprintf("%s-%d-%s.png", view, width, scheme), scheme, chromedp.FullScreenshot(100))
			}
		}
		b.do(chromedp.EmulateViewport(1100, 780))
		b.keepPicture(view+"-top.png", "light", chromedp.CaptureScreenshot())
	}
}

func (b *browser) keepPicture(name, scheme string, take chromedp.Action[[]byte]) {
	if *screenshots == "" {
		return
	}
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	rig.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))(b.t)
	picture := rig.Must(chromedp.Run(b.ctx, take))(b.t)
	if err := os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644); err != nil {
		b.t.Fatal(err)
	}
}
