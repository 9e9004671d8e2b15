package httpapi

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/status"
)

// wireJob picks what callers may see of a record. Its input and state, which
// can hold secrets, are not among that.
func wireJob(job *jobs.Record) wire.Job {
	timings := make(map[string]float64, len(job.Timings))
	for stage, seconds := range job.Timings {
		timings[stage] = math.Round(seconds*1000) / 1000
	}
	return wire.Job{
		ID:         job.ID,
		Kind:       job.Kind,
		Namespace:  job.Namespace,
		Target:     job.Target,
		Version:    job.Version,
		Image:      job.Image,
		Command:    append([]string{}, job.Command...),
		Replicas:   job.Replicas,
		Cancel:     orNull(wire.CancelRequest{By: job.CanceledBy, SupersededBy: job.SupersededBy}),
		Status:     wire.JobStatus(job.Status),
		Stage:      job.Stage,
		CreatedBy:  job.CreatedBy,
		CreatedAt:  job.CreatedAt.UTC(),
		StartedAt:  timeOrNull(job.StartedAt),
		FinishedAt: timeOrNull(job.FinishedAt),
		Deadline:   timeOrNull(job.Deadline),
		Progress:   wireProgress(job.Progress),
		Steps:      convertAll(job.Steps, wireStep),
		Error:      wireFailure(job.Error),
		Result: wire.Result{
			RolledBack:      job.Result.RolledBack,
			RollbackError:   orNull(job.Result.RollbackError),
			ExitCode:        job.Result.ExitCode,
			OutputTruncated: job.Result.OutputTruncated,
		},
		Warnings: convertAll(job.Warnings, wireWarning),
		Timings:  timings,
		Meta:     wireMeta(job.Meta),
	}
}

// wireMeta never returns nil.
func wireMeta(meta map[string]string) wire.Meta {
	if meta == nil {
		return wire.Meta{}
	}
	return meta
}

func wireProgress(progress jobs.Progress) wire.Progress {
	return wire.Progress{
		Desired:     progress.Desired,
		Ready:       progress.Ready,
		Terminating: progress.Terminating,
		BlockedBy:   orNull(wire.Blocker{Reason: progress.BlockedBy.Reason, Message: progress.BlockedBy.Message}),
		WaitingFor:  orNull(progress.WaitingFor),
	}
}

func wireStep(step jobs.Step) wire.Step {
	return wire.Step{
		Name: step.Name, Status: wire.StepStatus(step.Status), Stage: step.Stage, Progress: wireProgress(step.Progress),
		StartedAt: timeOrNull(step.StartedAt), FinishedAt: timeOrNull(step.FinishedAt),
	}
}

func wireFailure(failure *judge.Failure) *wire.Failure {
	if failure == nil {
		return nil
	}
	return &wire.Failure{
		Reason:    failure.Reason,
		Message:   failure.Message,
		Hint:      failure.Hint,
		Step:      failure.Step,
		Pod:       failure.Pod,
		Container: failure.Container,
		ExitCode:  failure.ExitCode,
		Events:    convertAll(failure.Events, wireEvent),
		LogTail:   failure.LogTail,
	}
}

func wireWarning(warning judge.Warning) wire.JobWarning {
	return wire.JobWarning{Reason: warning.Reason, Message: warning.Message}
}

func wireEvent(event judge.Event) wire.Event {
	return wire.Event{Time: event.Time.UTC(), Type: event.Type, Reason: event.Reason, Message: event.Message, Count: event.Count}
}

func wireLine(line jobs.Line) wire.LogLine {
	return wire.LogLine{Seq: line.Seq, Time: line.Time.UTC(), Level: wire.LogLevel(line.Level), Message: line.Message}
}

func wirePod(pod status.Pod) wire.Pod {
	return wire.Pod{
		Name:      pod.Name,
		UID:       pod.UID,
		AppType:   pod.AppType,
		Version:   pod.Version,
		Image:     pod.Image,
		Labels:    pod.Labels,
		State:     wire.PodState(pod.State),
		Reason:    pod.Reason,
		Message:   pod.Message,
		Ready:     pod.Ready,
		Deleted:   pod.Deleted,
		Restarts:  pod.Restarts,
		Node:      pod.Node,
		IP:        pod.IP,
		StartedAt: timeOrNull(pod.StartedAt),
		LastExit:  wireExit(pod.LastExit),
		Problem:   wireFailure(pod.Problem),
	}
}

func wireExit(exit *corev1.ContainerStateTerminated) *wire.Exit {
	if exit == nil {
		return nil
	}
	return &wire.Exit{Code: exit.ExitCode, Reason: exit.Reason, FinishedAt: timeOrNull(exit.FinishedAt.Time)}
}

// convertAll never returns nil, so that an empty list is sent as [] and not null.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// orNull returns nil for the zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func timeOrNull(t time.Time) *time.Time { return orNull(t.UTC()) }
