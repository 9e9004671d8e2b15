package runlog

import (
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

func TestAnOutputHasEndedOnceItCannotChange(t *testing.T) {
	stored, exited := jobs.OutputNote{Output: &jobs.OutputSize{}}, jobs.Work{Result: jobs.Result{ExitCode: new(int32(0))}}
	command := func(status jobs.Status, work jobs.Work) []jobs.Step {
		return []jobs.Step{{Name: CommandStep, Status: status, Work: work}}
	}
	verify := func(status jobs.Status, note jobs.OutputNote) []jobs.Step {
		return []jobs.Step{{Name: VerifyStep, Status: status, Work: exited, OutputNote: note}}
	}
	failed := jobs.Work{Verdict: &jobs.Verdict{Status: jobs.Failed}}
	for name, c := range map[string]struct {
		record jobs.Record
		step   string
		want   bool
	}{
		"a finished job":                   {jobs.Record{Status: jobs.Failed}, "", true},
		"an exit that is not stored yet":   {jobs.Record{Work: exited}, "", false},
		"a command that is being stopped":  {jobs.Record{OutputNote: stored}, "", false},
		"a run whose pod is being removed": {jobs.Record{OutputNote: stored, Work: exited}, "", true},
		"a release before its command":     {jobs.Record{Steps: command(jobs.Queued, jobs.Work{})}, CommandStep, false},
		"a release whose command exited":   {jobs.Record{OutputNote: stored, Steps: command(jobs.Running, exited)}, CommandStep, true},
		"a release whose command failed":   {jobs.Record{Steps: command(jobs.Failed, jobs.Work{})}, CommandStep, true},
		"a release with no command":        {jobs.Record{Steps: []jobs.Step{{Name: "check"}}}, CommandStep, true},
		"only the other command is stored": {jobs.Record{OutputNote: stored, Steps: verify(jobs.Running, jobs.OutputNote{})}, VerifyStep, false},
		"a verify command that exited":     {jobs.Record{Steps: verify(jobs.Running, stored)}, VerifyStep, true},
		"a skipped verify command":         {jobs.Record{Steps: verify(jobs.Skipped, jobs.OutputNote{})}, VerifyStep, true},
		"a release that failed before it":  {jobs.Record{Work: failed, Steps: verify(jobs.Queued, jobs.OutputNote{})}, VerifyStep, true},
	} {
		if got := Ended(&c.record, c.step); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALossMakesOnlyItsOwnCommandsSizeUnknown(t *testing.T) {
	// Up to format 2, a warning did not name its step.
	for warned, lossy := range map[string]string{"": CommandStep, CommandStep: CommandStep, VerifyStep: VerifyStep} {
		record := &jobs.Record{Warnings: []judge.Warning{{Reason: judge.OutputIncomplete, Step: warned}}}
		for _, step := range []string{CommandStep, VerifyStep} {
			if _, known := Size(record, step); known == (step == lossy) {
				t.Errorf("after a warning of step %q, the size of %s is known: %t", warned, step, known)
			}
		}
	}
}
