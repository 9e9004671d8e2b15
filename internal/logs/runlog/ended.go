package runlog

import (
	"context"
	"errors"
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

// CommandStep names the step in which a release runs its command.
const CommandStep = "release_command"

// Ended reports whether a job's command has ended, so that its stored output will not change. The job may go on.
func Ended(record *jobs.Record) bool {
	status, result := record.Status, record.Result
	if len(record.Steps) > 0 && !status.Finished() {
		step := record.Step(CommandStep)
		if step == nil {
			return true
		}
		status, result = step.Status, step.Result
	}
	return status.Finished() || record.Output != nil && result.ExitCode != nil
}

// Size returns how many bytes a command that has ended has printed. known is false if podsvc may have missed some.
func Size(record *jobs.Record) (size int64, known bool) {
	if record.Output != nil {
		size = record.Output.Printed
	}
	return size, !slices.ContainsFunc(record.Warnings, func(warning judge.Warning) bool {
		return warning.Reason == judge.OutputIncomplete || warning.Reason == judge.OutputLost
	})
}

// Rest returns the stored output of a command that has ended, from offset on. A line stands for any part that is not stored.
func (r Reader) Rest(ctx context.Context, record *jobs.Record, offset int64) ([]byte, error) {
	if record.Output == nil || offset >= record.Output.Printed {
		return nil, nil
	}
	stored, err := r.Jobs.Output(ctx, record)
	if errors.Is(err, jobs.ErrOutputDropped) {
		return droppedNote(record.Output.Printed, offset), nil
	}
	return unsent(stored, record.Output.Printed, offset), err
}
