//go:build clients

package clients

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/test/rig"
)

// fakePage is a browser on the real page, in front of an API whose answers the test sets.
type fakePage struct {
	*browser
	url string

	mu      sync.Mutex
	answers map[string]http.HandlerFunc
	calls   map[string]int
}

const (
	shopPath = "/v1/namespaces/shop"
	jobPath  = "/v1/jobs/j1"
	// anyPath stands for all paths, and comes before their own answers.
	anyPath = "*"
)

// newFakePage begins with one healthy app, shop, and its running job j1.
func newFakePage(t *testing.T) *fakePage {
	t.Parallel()
	p := &fakePage{answers: map[string]http.HandlerFunc{}, calls: map[string]int{}}
	page := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(shared.URL))(t))
	page.ErrorLog = log.New(io.Discard, "", 0) // It would log each file that the browser stops waiting for.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			p.answerFor(r.URL.Path)(w, r)
		} else {
			page.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.url, p.browser = server.URL, newBrowser(t)
	p.refusalsExpected.Store(true)

	p.answer("/v1/apps", items(fakeApp("shop")))
	p.answer(shopPath+"/status", value(fakeApp("shop")))
	for _, list := range []string{"/v1/jobs", shopPath + "/pods", shopPath + "/releases", shopPath + "/config"} {
		p.answer(list, items[any]())
	}
	p.answer(jobPath, value(fakeJob("j1", "deploy", "running")))
	p.answer(jobPath+"/logs", value(wire.JobLog{Items: []wire.LogLine{}, Done: true}))
	return p
}

func (p *fakePage) answerFor(path string) http.HandlerFunc {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls[path]++
	for _, each := range []string{anyPath, path} {
		if p.answers[each] != nil {
			return p.answers[each]
		}
	}
	return http.NotFound
}

func (p *fakePage) answer(path string, with http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers[path] = with
}

func (p *fakePage) callsOf(path string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls[path]
}

func (p *fakePage) awaitCalls(path string, more int) {
	p.t.Helper()
	before := p.callsOf(path)
	rig.Eventually(p.t, "the page calls "+path, func() bool { return p.callsOf(path) >= before+more })
}

func (p *fakePage) open(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.url + path))
}

func value(v any) http.HandlerFunc {
	body, _ := json.Marshal(v) // The API's types always encode.
	return plainAnswer(string(body))
}

func items[T any](list ...T) http.HandlerFunc {
	return value(map[string]any{"items": append([]T{}, list...)})
}

func plainAnswer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// endedOutput is the output of a command that has ended.
func endedOutput(output string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Podsvc-Output-Size", strconv.Itoa(len(output)))
		plainAnswer(output)(w, r)
	}
}

func problem(status int, detail string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		value(wire.Problem{Status: status, Detail: detail})(w, r)
	}
}

func noAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func fakeApp(name string) wire.AppStatus {
	web := wire.ProcessStatus{AppType: "web", Version: "v7", Image: "registry.example.com/app", Health: "healthy", Desired: 1, Ready: 1}
	return wire.AppStatus{Namespace: name, Health: "healthy", Processes: []wire.ProcessStatus{web}}
}

func fakeJob(id, kind string, status wire.JobStatus) wire.Job {
	now := time.Now()
	job := wire.Job{
		ID: id, Kind: kind, Namespace: "shop", Status: status, Stage: "running", CreatedBy: "ann", CreatedAt: now, StartedAt: &now,
		Steps: []wire.Step{}, Warnings: []wire.JobWarning{},
	}
	if status != "running" {
		job.FinishedAt = &now
	}
	return job
}
