//go:build clients

package clients

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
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
	b.refusalsExpected.Store(true) // A pod that is gone has no log.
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
	b.shows("Output of the release command\n3 tables migrated", "rollout:worker", "CrashLoop container "+app.Name+"-worker exited with code 3, 2 times", "Rolled back.")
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
	b.shows("Canceled. Asked for by anonymous.", "Rolled back.")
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
	report := billing.Script(crash.Args[0])
	report.Name, report.AppType = "report", "report"
	billing.Create(report)
	blog.Succeed(blog.Release(blog.WholeApp("v3")))
	run := blog.Run(blog.Script("for n in 10 50 100; do printf '\\rindexing posts: %d%%' $n; done; echo; sleep 1"))
	stalled := blog.Stalled("v4")
	blog.Deploy(stalled)
	next := shop.WholeApp("v8")
	next.Processes["worker"], next.MinReadySeconds, next.WatchSeconds = crash, new(int32(5)), nil
	next.ReleaseCommand = client.Process{Args: []string{"sh", "-c", "echo Applying shop.0042_orders... OK; sleep 3"}}
	failed := shop.Expect(shop.Release(next), "CrashLoop")

	b := newBrowser(t)
	b.refusalsExpected.Store(true) // A container that is being replaced has no log.
	for view, page := range map[string]struct{ path, shows string }{
		"apps": {"/ui", "CrashLoop"}, "app": {"/ui/apps/billing", "coupons"}, "well": {"/ui/apps/shop", "delivery"}, "job": {"/ui/jobs/" + failed.ID, "0042_orders... OK\n"},
		"jobs": {"/ui/jobs", "CrashLoop"}, "run": {"/ui/jobs/" + run.ID, "indexing posts: 100%"},
	} {
		b.do(chromedp.Navigate(podsvc.URL + page.path))
		b.shows(page.shows)
		b.fits(view)
		b.do(chromedp.EmulateViewport(1100, 780))
		b.keepPicture(view+"-top.png", "light", chromedp.CaptureScreenshot())
	}
}

// fits fails the test if the view is wider than a desktop's window or a phone's, and keeps a picture of each.
func (b *browser) fits(view string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 720))
		if wide := evaluate[int64](b, "document.documentElement.scrollWidth"); wide > width {
			b.t.Errorf("%s is %d pixels wide in a window of %d", view, wide, width)
		}
		for _, scheme := range []string{"light", "dark"} {
			b.keepPicture(fmt.Sprintf("%s-%d-%s.png", view, width, scheme), scheme, chromedp.FullScreenshot(100))
		}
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
