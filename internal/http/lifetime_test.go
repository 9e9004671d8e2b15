package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
)

// revocableAuth allows everything until the test says how it answers from then on.
type revocableAuth struct {
	authenticateErr, allowsErr error
	denies                     bool
	revoked                    atomic.Bool
}

func (a *revocableAuth) Authenticate(*http.Request) (auth.Caller, error) {
	if a.revoked.Load() {
		return auth.Caller{Name: "alice"}, a.authenticateErr
	}
	return auth.Caller{Name: "alice"}, nil
}

func (a *revocableAuth) Allows(context.Context, auth.Caller, string, string) (bool, error) {
	if a.revoked.Load() {
		return !a.denies, a.allowsErr
	}
	return true, nil
}

// silentLog is a pod's log that prints nothing until ctx ends.
func silentLog(ctx context.Context) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	return reader
}

func TestAStreamIsBrokenOffWithinAMinuteOfARevocation(t *testing.T) {
	for how, newAuth := range map[string]func() *revocableAuth{
		"of a right":           func() *revocableAuth { return &revocableAuth{denies: true} },
		"of the token":         func() *revocableAuth { return &revocableAuth{authenticateErr: auth.ErrUnauthenticated} },
		"that cannot be known": func() *revocableAuth { return &revocableAuth{allowsErr: auth.ErrUnavailable} },
	} {
		for _, path := range []string{jobPath + "/logs?follow=true", jobPath + "/output?follow=true", podPath + "/logs?follow=true", podPath + "/logs"} {
			t.Run(fmt.Sprint(how, " ", path), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					alice, ended := newAuth(), make(chan any, 1)
					f := newFixture(t, func(cfg *Config) { cfg.Auth = alice })
					f.jobs.job.Kind, f.cluster.log = "run", silentLog
					go func() {
						defer func() { ended <- recover() }()
						f.handler.ServeHTTP(httptest.NewRecorder(), f.request(http.MethodGet, path, ""))
					}()
					time.Sleep(time.Hour + time.Second)
					equal(t, "streams that ended while they were allowed", len(ended), 0)
					alice.revoked.Store(true)
					time.Sleep(50 * time.Second)
					equal(t, "streams that ended", len(ended), 1)
					equal(t, "how it ended", <-ended, any(http.ErrAbortHandler))
				})
			})
		}
	}
}

func TestAHeldAnswerEndsWithARevocation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alice := &revocableAuth{denies: true}
		f := newFixture(t, func(cfg *Config) { cfg.Auth = alice })
		revokeSoon := func() {
			alice.revoked.Store(false)
			time.AfterFunc(time.Second, func() { alice.revoked.Store(true) })
		}
		began := time.Now()
		revokeSoon()
		contains(t, f.get(jobPath+"?wait=300").problem(http.StatusForbidden).Detail, "may no longer list pods")
		revokeSoon()
		f.post(shop+"/deploy?wait=300", release).status(http.StatusAccepted)
		equal(t, "the time of both", time.Since(began), 2*recheckInterval)
	})
}

func TestANamespaceWithFewStreamsIsNotRefusedForAnothersMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, func(cfg *Config) { cfg.MaxStreams = 1 })
		go f.get(jobPath + "?wait=60")
		synctest.Wait()
		f.post(shop+"/deploy?wait=1", release).problem(http.StatusTooManyRequests)
		f.post("/v1/namespaces/blog/deploy?wait=1", release).status(http.StatusAccepted)
		f.jobs.verdict <- &jobs.Record{ID: jobID, Status: jobs.Succeeded}
	})
}
