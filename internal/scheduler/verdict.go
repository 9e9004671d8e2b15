package scheduler

import (
	"errors"
	"fmt"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
)

const maxMessageBytes = 2 << 10

// failureOf returns an error as a job's failure, or nil if it is not one with a cause.
func failureOf(err error) *jobs.Failure {
	if step, ok := errors.AsType[*stepFailure](err); ok {
		return new(step.failure)
	}
	cause, ok := errors.AsType[*diagnose.Cause](err)
	if !ok {
		return nil
	}
	failure := &jobs.Failure{
		Reason: cause.Reason, Message: jobs.Clip(cause.Message, maxMessageBytes), Hint: cause.Hint,
		Container: cause.Container, ExitCode: cause.ExitCode,
	}
	if evidence, ok := errors.AsType[*await.Failure](err); ok {
		failure.Pod, failure.LogTail = evidence.Pod, evidence.LogTail
		for _, event := range evidence.Events {
			failure.Events = append(failure.Events, inspect.EventOf(event))
		}
	}
	return failure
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
