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

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/runlog"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Config is what a Scheduler is built from. Every field is required.
type Config struct {
	Client   kubernetes.Interface
	Link     *kube.Link
	Cache    *watch.Cache
	Manifest manifest.Options
	// Installation tells this podsvc's run pods from those of others in the cluster: the name of its state namespace.
	Installation string
	Log          *zap.Logger
}

// Scheduler implements jobs.Executor.
type Scheduler struct {
	cluster   *workload.Cluster
	inspector *inspect.Inspector
	outputs   runlog.Memory
	log       *zap.Logger
}

// New returns a scheduler, which works once its cache has synced.
func New(c Config) *Scheduler {
	return &Scheduler{
		cluster:   &workload.Cluster{Client: c.Client, Link: c.Link, Cache: c.Cache, Manifest: c.Manifest, Installation: c.Installation},
		inspector: inspect.New(c.Client, c.Cache), outputs: runlog.NewMemory(), log: c.Log,
	}
}

// operation is one kind of job.
type operation interface {
	// run makes the change and waits for its outcome. It returns nil for success, an
	// error with a *diagnose.Cause for a failure, and retry.ErrStopped after a cancel.
	run(ctx context.Context) error
	// cleanUp does what the verdict calls for, such as a rollback. It cannot be canceled.
	cleanUp(ctx context.Context) error
	// changes says what a canceled job had changed in the cluster by then, or "" for nothing.
	changes() string
	// summary says where the job's pods stand, for the last line of its log.
	summary(*jobs.Record) string
}

// parts are what an operation is built from, for one attempt at one job.
type parts struct {
	job      *jobs.Job
	recorder *recorder
	writer   workload.Writer
	waiter   *waiter
	output   *runlog.Collector
}

// Execute implements jobs.Executor.
func (s *Scheduler) Execute(ctx context.Context, job *jobs.Job) (string, error) {
	record := job.Record()
	recorder, err := newRecorder(job, s.cluster.Link)
	if err != nil {
		return "", err
	}
	t := &parts{job: job, recorder: recorder, writer: s.cluster.Writer(record.Namespace, record.ID, recorder)}
	t.waiter = &waiter{cache: s.cluster.Cache, inspector: s.inspector, writer: t.writer, recorder: recorder}
	if record.Kind == KindRun {
		t.output = runlog.NewCollector(s.cluster.Client.CoreV1().Pods(record.Namespace), job, s.outputs)
		defer t.output.Close()
		defer func() { s.removeIfRecordIsGone(ctx, job.Record(), recorder.state.Pod) }()
	}
	op, err := newOperation(ctx, t)
	if errors.Is(err, errNotUnderstood) {
		return refuse(job, err), nil
	}
	if err != nil {
		return "", err
	}
	if record.Verdict == nil {
		decide(ctx, job, op)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err := op.cleanUp(ctx); err != nil {
		return "", err
	}
	if record = job.Record(); record.Verdict.Status == jobs.Canceled {
		job.Logf(jobs.Info, "before the cancel, the job %s", cmp.Or(op.changes(), "had changed nothing"))
	}
	return closingLine(job.Record(), op), nil
}

// decide runs the operation and records its verdict, unless ctx ends first.
// A panic is a verdict too, so that it is cleaned up after like any failure.
func decide(ctx context.Context, job *jobs.Job, op operation) {
	err := retry.ErrStopped
	select {
	case <-job.Canceled():
	default:
		err = jobs.Guard(func() error { return op.run(ctx) })
	}
	switch failure := failureOf(err); {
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
