package httpapi

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
)

func TestHoldLastsAsLongAsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, tt := range []struct {
			query, prefer string
			seconds       time.Duration
		}{
			{"", "", 0},
			{"", "wait=60", 60},
			{"", `respond-async, Wait = "7"; x=y, wait=9`, 7},
			{"", "wait=30s", 30},
			{"", "wait=301", 300},
			{"", "wait=99999999999999999999", 300},
			{"", "wait=soon", 0},
			{"", "wait=-5", 0},
			{"?wait=20", "", 20},
			{"?wait=9000", "", 300},
			{"?wait=0", "wait=10", 10},
		} {
			began := time.Now()
			f.get(jobPath+tt.query, "Prefer", tt.prefer).status(http.StatusOK).header("Retry-After", "1")
			equal(t, tt.query+" "+tt.prefer, time.Since(began), tt.seconds*time.Second)
		}
	})
}

func TestHoldEndsWithTheVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		finished := *f.jobs.job
		finished.Status = jobs.Succeeded
		time.AfterFunc(3*time.Second, func() { f.jobs.verdict <- &finished })
		began := time.Now()
		got := f.post(shop+"/deploy", release, "Prefer", "wait=600").
			status(http.StatusAccepted).header("Preference-Applied", "wait=300").header("Retry-After", "")
		equal(t, "status", decode[client.Job](got).Status, client.JobStatusSucceeded)
		equal(t, "held", time.Since(began), 3*time.Second)
	})
}

func TestHoldEndsWhenDraining(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		time.AfterFunc(time.Second, func() { f.drain() })
		began := time.Now()
		got := f.post(shop+"/deploy?wait=60", release).status(http.StatusAccepted)
		equal(t, "status", decode[client.Job](got).Status, client.JobStatusQueued)
		equal(t, "held", time.Since(began), time.Second)
	})
}

func TestAcceptedJobIsReportedThoughTheWaitFails(t *testing.T) {
	f := newFixture(t)
	f.jobs.awaitErr = jobs.ErrUnavailable
	f.post(shop+"/deploy?wait=60", release).status(http.StatusAccepted).header("Location", jobPath)
	equal(t, "logged error", f.lastLog().ContextMap()["error"], any(jobs.ErrUnavailable.Error()))
}
