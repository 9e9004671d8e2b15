// Package scheduler plans jobs on an app's pods, and carries them out. Each kind of job is an operation,
// which writes through package workload and waits through package task; kinds.go lists them.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Config is what a Scheduler is built from. Every field is required, but for CanaryMetrics.
type Config struct {
	Client   kubernetes.Interface
	Link     *kube.Link
	Cache    *observe.Cache
	Manifest manifest.Options
	// Installation tells this podsvc's run pods from those of others in the cluster: the name of its state namespace.
	Installation string
	// HistoryLimit is how many releases an app's history keeps.
	HistoryLimit int
	// CanaryMetrics returns what reads the operator's metrics of a process type's pods, or nil if there is none for that type.
	CanaryMetrics func(spec.Workload) func(ctx context.Context, pods []string) []judge.Reading
	Log           *zap.Logger
}

// Scheduler implements jobs.Executor.
type Scheduler struct {
	cluster *workload.Cluster
	outputs runlog.Memory
	log     *zap.Logger
}

// New returns a scheduler, which works once its cache has synced.
func New(c Config) *Scheduler {
	return &Scheduler{
		cluster: &workload.Cluster{
			Client: c.Client, Link: c.Link, Cache: c.Cache, Histories: appcache.NewHistories(c.Client, c.Cache), Manifest: c.Manifest, Installation: c.Installation,
			HistoryLimit: c.HistoryLimit, CanaryMetrics: c.CanaryMetrics,
		},
		outputs: runlog.NewMemory(), log: c.Log,
	}
}

// eventsHeadStart is how long jobs wait for the events to be listed. They can do
// without, but a resumed job would first drop its cause, and then store it again.
const eventsHeadStart = 3 * time.Second

// Lead does the scheduler's part of leading: it follows events and histories, and sweeps
// for orphans while runJobs runs. It returns when ctx has ended and all have stopped.
func (s *Scheduler) Lead(ctx context.Context, records Records, runJobs func(context.Context)) {
	var duties sync.WaitGroup
	listed := make(chan struct{})
	duties.Go(func() { s.cluster.Cache.FollowEvents(ctx, func() { close(listed) }) })
	duties.Go(func() { s.cluster.Histories.Follow(ctx) })
	duties.Go(func() { s.sweepOrphans(ctx, records) })
	select {
	case <-listed:
	case <-time.After(eventsHeadStart):
	}
	runJobs(ctx)
	duties.Wait()
}

// Execute implements jobs.Executor.
func (s *Scheduler) Execute(ctx context.Context, job *jobs.Job) (string, error) {
	kind, known := kinds()[job.Record().Kind]
	if !known {
		return "", fmt.Errorf("the job is of the unknown kind %q", phrase.Clip(job.Record().Kind, 64))
	}
	t := task.New(&job.Task, s.cluster, s.outputs)
	if kind.keepsReplaced {
		defer job.ReserveState(ctx, s.replacedBytes(job.Record()))()
	}
	input, err := job.Input(ctx)
	if err != nil {
		return "", err
	}
	op, err := kind.open(t, input)
	if err != nil {
		return "", err
	}
	if err := t.CarryOut(ctx, op); err != nil {
		return "", err
	}
	return sumUp(job, op), nil
}

// replacedBytes returns the size of the specs of the Deployments that a job will replace.
func (s *Scheduler) replacedBytes(record *jobs.Record) (size int) {
	for _, d := range s.cluster.Cache.Deployments(appcache.ProcessType(record.Namespace, record.Target)) {
		size += int(d.SpecBytes)
	}
	return size
}

// sumUp logs what a canceled job had changed, and returns the last line of the job's log.
func sumUp(job *jobs.Job, op task.Operation) string {
	work := job.Work()
	if work.Verdict.Status == jobs.Canceled {
		job.Logf(jobs.Info, "before the cancel, the job %s", cmp.Or(op.Changes(), "had changed nothing"))
	}
	summary := op.Summary(work)
	if work.Result.RolledBack {
		summary += "; rolled back"
	}
	if work.Error != nil {
		return fmt.Sprintf("failed (%s): %s", summary, work.Error)
	}
	return fmt.Sprintf("%s: %s", work.Verdict.Status, summary)
}
