package httpapi

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/runinput"
)

func (f *fakeJobs) Rest(ctx context.Context, job *jobs.Record, step string, offset int64) ([]byte, error) {
	output, err := f.Output(ctx, job, step)
	return output[offset:], err
}

// SendInput takes the input "cut" for one that broke off.
func (f *fakeJobs) SendInput(_ context.Context, _ string, input io.ReadCloser) error {
	if text, err := io.ReadAll(input); err != nil || string(text) == "cut" {
		return runinput.ErrCutShort
	}
	return nil
}

func TestOnlyARunsOwnCallerSendsItsInput(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.CreatedBy = "anonymous"
	f.post(jobPath+"/input", "row\n").header("Connection", "close").problem(http.StatusConflict)
	f.jobs.job.Kind = "run"
	f.post(jobPath+"/input", strings.Repeat("row\n", maxBody)).status(http.StatusNoContent).header("Connection", "")
	f.post(jobPath+"/input", "cut").problem(http.StatusBadRequest)
	f.jobs.job.CreatedBy = "someone else"
	f.post(jobPath+"/input", "row\n").problem(http.StatusForbidden)

	var outcomes []any
	for _, line := range f.logs.FilterMessage("audit").All() {
		outcomes = append(outcomes, line.ContextMap()["outcome"])
	}
	equal(t, "the audit's outcomes", outcomes, []any{"refused", "accepted", "refused", "refused"})
}

func TestTheEndOfAnOutputSaysHowLongItIs(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Kind, f.jobs.job.Result.ExitCode, f.jobs.job.Output = "run", new(int32(0)), &jobs.OutputSize{Printed: 8}
	f.get(jobPath+"/output?follow=true&offset=3").header("Content-Length", "5").header("Podsvc-Output-Size", "8")
	f.jobs.job.Warnings = []judge.Warning{{Reason: "OutputIncomplete"}}
	f.get(jobPath+"/output?follow=true").header("Podsvc-Output-Size", "unknown")
}
