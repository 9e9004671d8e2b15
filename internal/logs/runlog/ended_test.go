package runlog

import (
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
)

func TestAnOutputHasEndedOnceItCannotChange(t *testing.T) {
	stored, exited := &jobs.OutputSize{}, jobs.Result{ExitCode: new(int32(0))}
	command := func(status jobs.Status, result jobs.Result) []jobs.Step {
		return []jobs.Step{{Name: CommandStep, Status: status, Work: jobs.Work{Result: result}}}
	}
	for name, c := range map[string]struct {
		record jobs.Record
		want   bool
	}{
		"a finished job":                   {jobs.Record{Status: jobs.Failed, Steps: command(jobs.Skipped, jobs.Result{})}, true},
		"an exit that is not stored yet":   {jobs.Record{Work: jobs.Work{Result: exited}}, false},
		"a command that is being stopped":  {jobs.Record{Output: stored}, false},
		"a run whose pod is being removed": {jobs.Record{Output: stored, Work: jobs.Work{Result: exited}}, true},
		"a release before its command":     {jobs.Record{Steps: command(jobs.Queued, jobs.Result{})}, false},
		"a release whose command exited":   {jobs.Record{Output: stored, Steps: command(jobs.Running, exited)}, true},
		"a release whose command failed":   {jobs.Record{Steps: command(jobs.Failed, jobs.Result{})}, true},
		"a release with no command":        {jobs.Record{Steps: []jobs.Step{{Name: "check"}}}, true},
	} {
		if got := Ended(&c.record); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
