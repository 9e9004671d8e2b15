package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/release"
)

const (
	// previewTimeout bounds a preview, which a caller is waiting for.
	previewTimeout = 20 * time.Second
	// previewGrace is how long a refusal that may pass is tried again.
	previewGrace = 2 * time.Second
)

// Preview is what a release would do now, and what its step check would find.
type Preview struct {
	diff.Diff
	Problems []*judge.Failure
}

// Preview writes nothing, and works on any replica. records are the app's jobs, newest first. Its only error is that of an outage.
func (s *Scheduler) Preview(ctx context.Context, request spec.Release, records []*jobs.Record) (p Preview, err error) {
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	writer := s.cluster.Writer(request.Namespace, uuid.NewString(), noJob{time.Now().Add(previewGrace)})
	p.Version = request.Version
	for _, problem := range preview(ctx, draft.Source{Cluster: s.cluster, Writer: writer, Namespace: request.Namespace, Limits: judge.DefaultWaitLimits()}, request, records, &p.Diff) {
		failure := judge.FailureOf(problem)
		if failure == nil {
			return Preview{}, problem
		}
		// A namespace that is missing fails each dry run alike.
		if last := len(p.Problems) - 1; last < 0 || p.Problems[last].Message != failure.Message {
			p.Problems = append(p.Problems, failure)
		}
	}
	return p, nil
}

// preview fills in changes as far as it gets, and returns the problems.
func preview(ctx context.Context, source draft.Source, request spec.Release, records []*jobs.Record, changes *diff.Diff) []error {
	app, err := source.ReadLive(ctx)
	if err != nil {
		return []error{err}
	}
	// The release would wait for one that is under way, and which may yet fail.
	for _, record := range records {
		if record.Status == jobs.Running && slices.Contains([]string{release.Kind, release.ConfigKind, release.RollbackKind}, record.Kind) {
			app.Live = app.History.Without(record.Version, app.Live)
		}
	}
	// What a release would change is worth seeing even if it comes too late.
	var problems []error
	if err := app.RequireVersion(request.IfVersion); err != nil {
		problems, request.IfVersion = append(problems, err), ""
	}
	d, err := app.Release(ctx, request, func() []string { return release.VersionsOf(records) })
	if err != nil {
		return append(problems, err)
	}
	worked := d.Release(request)
	if *changes, err = app.Compare(ctx, worked, worked.Envs); err != nil {
		return append(problems, err)
	}
	return append(problems, app.Check(ctx, d, worked, request)...)
}

// noJob is the workload.Job of a writer that makes only dry runs.
type noJob struct{ deadline time.Time }

func (j noJob) Deadline() time.Time                      { return j.deadline }
func (noJob) Save(context.Context) error                 { return errors.New("a preview writes nothing") }
func (noJob) Stop() <-chan struct{}                      { return nil }
func (noJob) RecoveredSince(time.Time) (never time.Time) { return never }
func (noJob) Blocked(*judge.Failure, judge.WaitLimits)   {}
func (noJob) Retrying(int, error)                        {}
func (noJob) Warn(_, _ string)                           {}
