package httpapi

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
)

// quietJobs has a stream that stays open, and gives the positions that the test sends it.
type quietJobs struct {
	Jobs
	positions chan uint64
}

func (q quietJobs) Changes(ctx context.Context, _ jobs.Filter, _ *uint64) iter.Seq[jobs.Change] {
	return func(yield func(jobs.Change) bool) {
		for {
			select {
			case position := <-q.positions:
				if !yield(jobs.Change{Position: position}) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// namedCallers takes a header's word for who the caller is, and gives rights only in blog.
type namedCallers struct{}

func (namedCallers) Authenticate(r *http.Request) (auth.Caller, error) {
	return auth.Caller{Name: r.Header.Get("Caller")}, nil
}

func (namedCallers) Allows(_ context.Context, _ auth.Caller, namespace, _ string) (bool, error) {
	return namespace == "blog", nil
}

// openStream returns the answer, and a channel that is closed when it has ended.
func (f *fixture) openStream(target, caller string) (*httptest.ResponseRecorder, <-chan struct{}) {
	w, ended := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer func() { _ = recover(); close(ended) }() // A stream is broken off by a panic.
		f.handler.ServeHTTP(w, f.request(http.MethodGet, target, "", "Accept", eventStream, "Caller", caller))
	}()
	synctest.Wait()
	return w, ended
}

func TestManyCallersOfOneTenantGetOneShareOfTheStreams(t *testing.T) {
	for _, prefix := range []string{"system:serviceaccount:shop:account-", "user-"} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, func(cfg *Config) { cfg.Auth, cfg.Jobs, cfg.MaxStreams = namedCallers{}, quietJobs{Jobs: cfg.Jobs}, 8 })
			statuses := map[int]int{}
			for n := range 12 {
				w, _ := f.openStream("/v1/jobs", fmt.Sprint(prefix, n))
				statuses[w.Code]++
			}
			equal(t, "statuses", statuses, map[int]int{http.StatusOK: 8, http.StatusTooManyRequests: 4})
			ofAnother, _ := f.openStream("/v1/jobs", "system:serviceaccount:bank:account")
			ofAnApp, _ := f.openStream("/v1/jobs?namespace=blog", prefix+"0")
			equal(t, "other tenants' statuses", []int{ofAnother.Code, ofAnApp.Code}, []int{http.StatusOK, http.StatusOK})
		})
	}
}

func TestAStreamOfOneAppsJobsEndsWithTheRight(t *testing.T) {
	for name, then := range map[string]func(quietJobs){
		"while nothing happens":       func(quietJobs) { time.Sleep(recheckInterval) },
		"before it passes over a job": func(q quietJobs) { q.positions <- 2 },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				alice, quiet := &revocableAuth{denies: true}, quietJobs{positions: make(chan uint64)}
				f := newFixture(t, func(cfg *Config) { cfg.Auth, cfg.Jobs = alice, quiet })
				w, ended := f.openStream("/v1/jobs?namespace=shop", "")
				quiet.positions <- 1
				time.Sleep(time.Hour + time.Second)

				alice.revoked.Store(true)
				then(quiet)
				synctest.Wait()
				select {
				case <-ended:
				default:
					t.Fatal("the stream is still open")
				}
				equal(t, "the stream", strings.TrimSpace(w.Body.String()), "id: 1")
				contains(t, f.get("/v1/jobs?namespace=shop", "Accept", eventStream).problem(http.StatusForbidden).Detail, "may not list pods")
			})
		})
	}
}
