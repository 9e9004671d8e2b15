package scheduler

import (
	"errors"
	"fmt"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
)

// failureOf returns an error as a job's failure, or nil if it is not one with a cause.
func failureOf(err error) *jobs.Failure {
	if step, ok := errors.AsType[*stepFailure](err); ok {
		return new(step.failure)
	}
	return inspect.FailureOf(err)
}

// ignoreFailure drops an error that has a cause, for a step whose failure changes nothing.
func ignoreFailure(err error) error {
	if failureOf(err) != nil {
		return nil
	}
	return err
}

func closingLine(record *jobs.Record, op operation) string {
	summary := op.summary(record)
	if record.Result.RolledBack {
		summary += "; rolled back"
	}
	if record.Error != nil {
		return fmt.Sprintf("failed (%s): %s: %s", summary, record.Error.Reason, record.Error.Message)
	}
	return fmt.Sprintf("%s: %s", record.Verdict.Status, summary)
}

// readySummary is the summary of a job that waits for pods to be ready.
func readySummary(record *jobs.Record) string {
	return phrase.Ready(record.Progress.Ready, record.Progress.Desired)
}

// removalSummary is the summary of a job that waits for pods to go.
func removalSummary(record *jobs.Record) string {
	return fmt.Sprintf("%s ready, %d terminating", phrase.Pods(record.Progress.Ready), record.Progress.Terminating)
}
