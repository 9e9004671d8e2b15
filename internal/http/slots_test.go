package httpapi

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/podsvc/podsvc/internal/jobs"
)

func TestStreamsAndHoldsPastTheLimitGet429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, func(cfg *Config) { cfg.MaxStreams = 1 })
		f.jobs.job.Kind = "run"
		go f.get(jobPath + "?wait=60")
		synctest.Wait()

		for _, r := range []*http.Request{
			f.request(http.MethodPost, shop+"/deploy?wait=1", release),
			f.request(http.MethodDelete, podPath+"?wait=1", ""),
			f.request(http.MethodPost, jobPath+"/cancel?wait=1", ""),
			f.request(http.MethodGet, jobPath, "", "Prefer", "wait=1"),
			f.request(http.MethodGet, jobPath+"/logs", "", "Accept", eventStream),
			f.request(http.MethodGet, jobPath+"/logs?follow=true", ""),
			f.request(http.MethodGet, jobPath+"/output?follow=true", ""),
			f.request(http.MethodGet, podPath+"/logs", ""),
		} {
			contains(t, f.do(r).header("Retry-After", "5").problem(http.StatusTooManyRequests).Detail, "--max-streams")
		}
		equal(t, "jobs started", len(f.jobs.submitted), 0)
		equal(t, "canceled by", f.jobs.canceledBy, "")

		f.get(jobPath).status(http.StatusOK)
		f.post(shop+"/deploy", release).status(http.StatusAccepted)

		f.jobs.verdict <- &jobs.Record{ID: jobID, Status: jobs.Succeeded}
		synctest.Wait()
		// Every way out gives the slot back.
		f.get(shop + "/pods/absent/logs").problem(http.StatusNotFound)
		f.get(podPath + "/logs").status(http.StatusOK)
		f.post(shop+"/deploy?wait=1", release).status(http.StatusAccepted)
		f.get(jobPath + "?wait=1").status(http.StatusOK)
	})
}
