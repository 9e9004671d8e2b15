// Package scheduler plans jobs on an app's pods, and carries them out. Each operation
// has a file of its own, in which it writes through package workload and waits
// through package await.
//
// Every step is safe to repeat, so resuming a job is just running it again.
package scheduler

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Config is what a Scheduler is built from. Every field is required.
type Config struct {
	Client   kubernetes.Interface
	Link     *kube.Link
	Cache    *observe.Cache
	Manifest manifest.Options
	// Installation tells this podsvc's run pods from those of others in the cluster: the name of its state namespace.
	Installation string
	// HistoryLimit is how many releases an app's history keeps.
	HistoryLimit int
	Log          *zap.Logger
}

// Scheduler implements jobs.Executor.
type Scheduler struct {
	cluster      *workload.Cluster
	outputs      runlog.Memory
	historyLimit int
	log          *zap.Logger
}

// New returns a scheduler, which works once its cache has synced.
func New(c Config) *Scheduler {
	return &Scheduler{
		cluster: &workload.Cluster{
			Client: c.Client, Link: c.Link, Cache: c.Cache, Histories: appcache.NewHistories(c.Client, c.Cache), Manifest: c.Manifest, Installation: c.Installation,
		},
		outputs: runlog.NewMemory(), historyLimit: c.HistoryLimit, log: c.Log,
	}
}

// operation is one kind of job.
type operation interface {
	// run makes the change and waits for its outcome. It returns nil for success, an
	// error with a *judge.Failure for a failure, and retry.ErrStopped after a cancel.
	run(ctx context.Context) error
	// cleanUp does what the verdict calls for, such as a rollback. It cannot be canceled.
	cleanUp(ctx context.Context) error
	// changes says what a canceled job had changed in the cluster by then, or "" for nothing.
	changes() string
	// summary says where the job's pods stand, for the last line of its log.
	summary(*jobs.Record) string
}

// parts are what an operation is built from, for one attempt at one job or at one of its steps.
type parts struct {
	scheduler *Scheduler
	job       *jobs.Job
	recorder  *recorder
	writer    workload.Writer
	waiter    *waiter
}

func (s *Scheduler) newParts(job *jobs.Job) (*parts, error) {
	recorder, err := newRecorder(job, s.cluster.Link)
	if err != nil {
		return nil, err
	}
	record := job.Record()
	t := &parts{scheduler: s, job: job, recorder: recorder, writer: s.cluster.Writer(record.Namespace, record.ID, recorder)}
	t.waiter = &waiter{cache: s.cluster.Cache, writer: t.writer, recorder: recorder}
	return t, nil
}

// Execute implements jobs.Executor.
func (s *Scheduler) Execute(ctx context.Context, job *jobs.Job) (string, error) {
	t, err := s.newParts(job)
	if err != nil {
		return "", err
	}
	defer job.ReserveState(ctx, s.replacedBytes(job.Record()))()
	op, err := newOperation(ctx, t)
	if err != nil {
		return "", err
	}
	if command, isRun := op.(*run); isRun {
		defer command.close(ctx)
	}
	if err := carryOut(ctx, job, op); err != nil {
		return "", err
	}
	if job.Record().Verdict.Status == jobs.Canceled {
		job.Logf(jobs.Info, "before the cancel, the job %s", cmp.Or(op.changes(), "had changed nothing"))
	}
	return closingLine(job.Record(), op), nil
}

// carryOut takes an operation to its verdict, unless it has one, and cleans up after it.
func carryOut(ctx context.Context, job *jobs.Job, op operation) error {
	if job.Record().Verdict == nil {
		decide(ctx, job, op.run)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return op.cleanUp(ctx)
}

// decide calls an operation's run and records its verdict, unless ctx ends first.
// A panic is a verdict too, so that it is cleaned up after like any failure.
func decide(ctx context.Context, job *jobs.Job, run func(context.Context) error) {
	err := retry.ErrStopped
	if !isClosed(job.Canceled()) {
		err = jobs.Guard(func() error { return run(ctx) })
	}
	switch failure := judge.FailureOf(err); {
	case ctx.Err() != nil:
	case err == nil:
		job.Decide(jobs.Succeeded, nil)
	case failure != nil:
		job.Decide(jobs.Failed, failure)
	case errors.Is(err, retry.ErrStopped):
		job.Decide(jobs.Canceled, nil)
	default:
		job.Fault(err)
	}
}
