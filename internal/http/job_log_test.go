package httpapi

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
)

func withLog(job jobs.Record, status jobs.Status, messages ...string) *jobs.Record {
	job.Status, job.Log = status, nil
	for i, message := range messages {
		job.Log = append(job.Log, jobs.Line{Seq: i + 1, Time: noon(), Level: jobs.Info, Message: message})
	}
	return &job
}

func TestEventsResumeAfterTheLastOneSeen(t *testing.T) {
	f := newFixture(t)
	f.jobs.job = withLog(*f.jobs.job, jobs.Failed, "one", "two")
	got := f.get(jobPath+"/logs", "Accept", eventStream, "Last-Event-ID", "1").status(http.StatusOK).header("Content-Type", eventStream)
	equal(t, "the stream", got.Body.String(), `id: 2
data: {"level":"info","message":"two","seq":2,"time":"2026-03-02T12:00:00Z"}

event: done
data: {"status":"failed"}

`)
	f.get(jobPath+"/logs", "Accept", eventStream, "Last-Event-ID", "x").invalid("Last-Event-ID")
}

func TestALogThatWasDroppedSaysSoWhereverAReaderResumes(t *testing.T) {
	f := newFixture(t)
	f.jobs.job = withLog(*f.jobs.job, jobs.Succeeded, "dropped")
	f.jobs.job.Log[0].Seq = 8
	for after, want := range map[string]string{"0": "12:00:00 dropped\n", "5": "12:00:00 dropped\n", "8": ""} {
		equal(t, "the lines after "+after, f.get(jobPath+"/logs?follow=true&after="+after).Body.String(), want)
	}
}

func TestAFollowedLogSaysThatItWaitsAndEndsWithTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.jobs.job = withLog(*f.jobs.job, jobs.Running, "one")
		f.jobs.job.StartedAt = time.Now()
		verdict := withLog(*f.jobs.job, jobs.Succeeded, "one", "two")
		time.AfterFunc(25*time.Second, func() { f.jobs.verdict <- verdict })
		equal(t, "the lines", f.get(jobPath+"/logs?follow=true").Body.String(),
			"12:00:00 one\n00:00:10 waited 10s: 0 of 0 pods ready\n00:00:20 waited 20s: 0 of 0 pods ready\n12:00:00 two\n")
	})
}

func TestAStreamCutByAShutdownDoesNotPassForWhole(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Kind = "run"
	_, c := f.serve()
	log, err := c.GetJobLog(t.Context(), jobID, &client.GetJobLogParams{Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Body.Close()
	output, err := c.GetJobOutput(t.Context(), jobID, &client.GetJobOutputParams{Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	defer output.Body.Close()

	f.drain()
	for _, body := range []io.Reader{log.Body, output.Body} {
		if _, err := io.ReadAll(body); err == nil {
			t.Error("the stream ended as if the job had")
		}
	}
}

func TestAReaderThatLeavesEndsItsStream(t *testing.T) {
	f := newFixture(t)
	server, c := f.serve()
	ctx, leave := context.WithCancel(t.Context())
	log, err := c.GetJobLog(ctx, jobID, &client.GetJobLogParams{Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	leave()
	log.Body.Close()
	server.Close() // It returns only when the handler has.
	equal(t, "the request's error", f.lastLog().ContextMap()["error"], nil)
}

func TestOnlyARunHasOutput(t *testing.T) {
	f := newFixture(t)
	f.get(jobPath + "/output").problem(http.StatusNotFound)
	f.jobs.job.Kind = "run"
	got := f.get(jobPath+"/output").status(http.StatusOK).header("Content-Type", plainText)
	equal(t, "the output", strings.TrimSpace(got.Body.String()), "<b>done")
}

func TestAStepPicksOneOfAReleasesOutputs(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Kind = "run"
	f.get(jobPath + "/output?step=release_command").problem(http.StatusNotFound)
	f.jobs.job.Kind, f.jobs.job.Steps = "release", []jobs.Step{jobs.NewStep("check", 0)}
	f.get(jobPath + "/output").status(http.StatusOK)
	f.get(jobPath + "/output?step=verify_command").problem(http.StatusNotFound)
	f.get(jobPath + "/output?step=check").problem(http.StatusUnprocessableEntity)

	verify := jobs.Step{Name: "verify_command", Status: jobs.Failed}
	verify.Output = &jobs.OutputSize{Printed: 22, SHA256: "ab"}
	f.jobs.job.Steps = []jobs.Step{jobs.NewStep("release_command", 0), verify}
	for query, step := range map[string]string{"": "release_command", "?step=release_command": "release_command", "?step=verify_command": "verify_command"} {
		equal(t, "the output", f.get(jobPath+"/output"+query).status(http.StatusOK).Body.String(), "<b>done\n"+step)
	}
	f.get(jobPath+"/output?step=verify_command&follow=true&offset=8").
		header("Content-Length", "14").header("Podsvc-Output-Size", "22").header("Podsvc-Output-Sha256", "ab")
}

func TestAFinishedJobCannotBeCanceled(t *testing.T) {
	f := newFixture(t)
	f.post(jobPath+"/cancel", "").status(http.StatusAccepted)
	equal(t, "canceled by", f.jobs.canceledBy, "anonymous")
	f.jobs.cancelErr = jobs.ErrFinished
	f.post(jobPath+"/cancel", "").problem(http.StatusConflict)
}
