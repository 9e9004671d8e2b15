//go:build clients

package clients

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/internal/http/wire"
)

func TestThePageShowsAnAppWithoutItsHistoryAndMissesNoRelease(t *testing.T) {
	p := newFakePage(t)
	p.answer(shopPath+"/releases", noAnswer)
	p.open("/ui/apps/shop/")
	p.shows("healthy\nv7\n1 of 1 ready", "podsvc keeps no job of this app.")
	p.lacks("Disconnected")

	// Ten jobs have started since a release did.
	listWith := func(running ...wire.Job) http.HandlerFunc {
		var later []wire.Job
		for n := range 10 {
			later = append(later, fakeJob(fmt.Sprint("later", n), "wait", "succeeded"))
		}
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("status") == "running" {
				items(running...)(w, r)
			} else {
				items(later...)(w, r)
			}
		}
	}
	release := fakeJob("j1", "release", "running")
	release.Version = "v7"
	p.answer("/v1/jobs", listWith(release))
	p.answer(shopPath+"/releases", problem(http.StatusServiceUnavailable, "the API server does not answer"))
	p.open("/ui/apps/shop")
	p.shows("1 of 1 ready", "release v7", "The releases cannot be shown. The API server does not answer. Trying again.")
	p.answer(shopPath+"/releases", items[any]())
	p.shows("No release has succeeded yet.")

	p.answer(shopPath+"/releases", items(wire.PastRelease{Version: "v7", Summary: "show delivery times", Current: true, LastReleasedAt: time.Now()}))
	p.answer("/v1/jobs", listWith())
	p.drops("release v7")
	p.awaitCalls(shopPath+"/status", 1)
	contains(t, evaluate[string](p.browser, "document.body.innerText"), "show delivery times")
}

func TestThePageShowsABarePodCrash(t *testing.T) {
	p := newFakePage(t)
	crashing := func(name, appType string) wire.Pod {
		p.answer(shopPath+"/pods/"+name+"/logs", plainAnswer(name+" has no database\n"))
		return wire.Pod{
			Name: name, UID: name, AppType: appType, State: "error", Labels: map[string]string{},
			Problem: &wire.Failure{Reason: "CrashLoop", Message: name + " exited with code 3", Pod: name, Container: "app"},
		}
	}
	p.answer(shopPath+"/pods", items(crashing("debug", "web"), crashing("report", "report")))
	p.open("/ui/apps/shop")
	p.shows("Other pods", "CrashLoop debug exited with code 3", "debug has no database", "CrashLoop report exited with code 3", "report has no database")

	p.answer(shopPath+"/pods", problem(http.StatusServiceUnavailable, "the cache is behind"))
	p.shows("The pods may be out of date. The cache is behind.")
}

func TestThePageKeepsTheSearchBoxWhileItFilters(t *testing.T) {
	p := newFakePage(t)
	apps := []wire.AppStatus{fakeApp("shop")}
	for n := range 10 {
		apps = append(apps, fakeApp(fmt.Sprint("blog", n)))
	}
	p.answer("/v1/apps", items(apps...))
	p.open("/ui/")
	p.shows("11 healthy")
	p.do(chromedp.SendKeys("input[type=search]", "s"))
	p.drops("blog")

	p.answer("/v1/apps", problem(http.StatusForbidden, "not now"))
	p.shows("Not now.")
	p.answer("/v1/apps", items(apps[:2]...))
	p.shows("2 healthy")
	if typed := evaluate[string](p.browser, "document.querySelector('input[type=search]')?.value ?? 'no box'"); typed != "s" {
		t.Fatalf("the filter is s, and the page shows %s", typed)
	}
	evaluate[any](p.browser, "document.querySelector('input[type=search]').select()")
	p.do(chromedp.KeyEvent("\b"))
	p.shows("blog0")
}

func TestThePageListsAllJobsAndTheFailedOnes(t *testing.T) {
	p := newFakePage(t)
	page := func(next *string, status wire.JobStatus, command string) http.HandlerFunc {
		job := fakeJob("j1", "run", status)
		job.Command = []string{command}
		return value(wire.JobList{Items: []wire.Job{job}, NextCursor: next})
	}
	pages := map[string]http.HandlerFunc{
		"limit=50":                              page(new("a&b"), "succeeded", "newest"),
		"cursor=a%26b&limit=50":                 page(nil, "succeeded", "oldest"),
		"limit=50&status=failed":                page(new("c"), "failed", "newest-failure"),
		"cursor=c&limit=50&status=failed":       page(nil, "failed", "oldest-failure"),
		"limit=50&namespace=shop":               page(nil, "succeeded", "of-shop"),
		"limit=50&namespace=shop&status=failed": page(nil, "failed", "failure-of-shop"),
	}
	p.answer("/v1/jobs", func(w http.ResponseWriter, r *http.Request) {
		if answer := pages[r.URL.Query().Encode()]; answer != nil {
			answer(w, r)
		} else {
			items[any]()(w, r)
		}
	})
	follow := func(steps ...string) {
		t.Helper()
		for n := 0; n < len(steps); n += 2 {
			p.click(steps[n])
			p.shows(steps[n+1])
		}
	}
	p.open("/ui")
	follow("All jobs", "newest", "Older", "oldest", "Failed", "newest-failure", "Older", "oldest-failure")
	p.lacks("Older")
	follow("Newest", "newest-failure")
	p.open("/ui/apps/shop")
	follow("All jobs of this app", "of-shop", "Failed", "failure-of-shop")
	p.open("/ui/jobs/?status=failed")
	p.shows("newest-failure")
}
