package inspect

import (
	"errors"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// MaxMessageBytes bounds a message that quotes the cluster.
const MaxMessageBytes = 2 << 10

// FailureOf returns an error as callers see a failure, with its evidence, or nil if it is not one with a cause.
func FailureOf(err error) *jobs.Failure {
	cause, ok := errors.AsType[*diagnose.Cause](err)
	if !ok {
		return nil
	}
	failure := &jobs.Failure{
		Reason: cause.Reason, Message: jobs.Clip(cause.Message, MaxMessageBytes), Hint: cause.Hint,
		Container: cause.Container, ExitCode: cause.ExitCode,
	}
	if evidence, ok := errors.AsType[*await.Failure](err); ok {
		failure.Pod, failure.LogTail = evidence.Pod, evidence.LogTail
		for _, event := range evidence.Events {
			failure.Events = append(failure.Events, eventOf(event))
		}
	}
	return failure
}

func eventOf(e diagnose.Event) jobs.Event {
	return jobs.Event{Time: e.Time.UTC(), Type: e.Type, Reason: e.Reason, Message: e.Message, Count: e.Count}
}
