// Package scheduler carries out jobs on an app's pods, and reads those pods.
//
// Each operation observes, decides and acts in steps that are safe to repeat,
// so resuming a job is just running it again.
package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// Config is what a Scheduler is built from. Every field is required.
type Config struct {
	Client   kubernetes.Interface
	Link     *kube.Link
	Cache    *watch.Cache
	Manifest manifest.Options
	Log      *zap.Logger
}

// Scheduler implements jobs.Executor.
type Scheduler struct {
	client   kubernetes.Interface
	link     *kube.Link
	cache    *watch.Cache
	manifest manifest.Options
	log      *zap.Logger
	releases releaseLocks
}

// New returns a scheduler, which works once its cache has synced.
func New(c Config) *Scheduler {
	return &Scheduler{client: c.Client, link: c.Link, cache: c.Cache, manifest: c.Manifest, log: c.Log}
}

// operation is one kind of job.
type operation interface {
	// pursue makes the change and waits for its outcome: a failure, or nil for
	// success. It returns errCanceled if it was asked to stop.
	pursue(ctx context.Context) (*jobs.Failure, error)
	// settle does what the verdict calls for, such as a rollback. It cannot be canceled.
	settle(ctx context.Context) error
}

var errCanceled = errors.New("the job was canceled")

// Execute implements jobs.Executor.
func (s *Scheduler) Execute(ctx context.Context, job *jobs.Job) (string, error) {
	t, err := s.newTask(job)
	if err != nil {
		return "", err
	}
	defer t.close()
	op, err := t.operation()
	if err != nil {
		return "", err
	}
	if job.Record().Verdict == nil {
		t.decide(ctx, op)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	t.canceled = nil
	if err := op.settle(ctx); err != nil {
		return "", err
	}
	return closingLine(job.Record(), t.awaitsEnd), nil
}

// decide pursues the operation and records its verdict, unless ctx ends first.
// A panic is a verdict too, so that it is cleaned up after like any failure.
func (t *task) decide(ctx context.Context, op operation) {
	var failure *jobs.Failure
	err := errCanceled
	select {
	case <-t.canceled:
	default:
		err = jobs.Guard(func() (err error) {
			failure, err = op.pursue(ctx)
			return err
		})
	}
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, errCanceled):
		t.job.Decide(jobs.Canceled, nil)
	case err != nil:
		t.job.Fault(err)
	case failure != nil:
		t.job.Decide(jobs.Failed, failure)
	default:
		t.job.Decide(jobs.Succeeded, nil)
	}
}

func (t *task) operation() (operation, error) {
	record := t.job.Record()
	read := func(op operation, request any) (operation, error) {
		if json.Unmarshal(record.Input, request) != nil {
			// The decoder's own error could quote an env value.
			return nil, fmt.Errorf("the input of this %s job cannot be read", record.Kind)
		}
		return op, nil
	}
	switch record.Kind {
	case KindDeploy:
		op := &deploy{task: t}
		return read(op, &op.request)
	case KindScale:
		op := &scale{task: t}
		return read(op, &op.request)
	case KindRestart:
		op := &restart{task: t}
		return read(op, &op.request)
	case KindTerminate:
		op := &terminate{task: t}
		return read(op, &op.request)
	case KindCreate:
		op := &create{task: t}
		return read(op, &op.request)
	case KindRun:
		op := &run{task: t}
		return read(op, &op.request)
	case KindWait:
		op := &wait{task: t}
		return read(op, &op.request)
	default:
		return nil, fmt.Errorf("this release has no job of kind %q", record.Kind)
	}
}
