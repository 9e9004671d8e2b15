package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/logs/runlog"
)

// storeBeforeStopping is how long a command that is to be stopped waits for its verdict and output to be stored.
const storeBeforeStopping = 2 * time.Second

// run carries out a one-off command in a pod of its own, at most once, and keeps its output.
type run struct {
	barePod
	scheduler *Scheduler
	output    *runlog.Collector
	// reporters are told of each look at the pod.
	reporters []await.Reporter
}

func newRun(t *parts, request spec.Workload) operation { return newRunOf(t, request) }

// newRunOf returns a run, which must be closed.
func newRunOf(t *parts, request spec.Workload) *run {
	s := t.scheduler
	output := runlog.NewCollector(s.cluster.Client.CoreV1().Pods(request.Namespace), t.job, s.outputs)
	return &run{barePod: newBarePod(t, request), scheduler: s, output: output}
}

func (r *run) close(ctx context.Context) {
	r.scheduler.removeIfRecordIsGone(ctx, r.job.Record(), r.state.Pod)
	r.output.Close()
}

func (r *run) run(ctx context.Context) (err error) {
	var written *corev1.Pod
	if !r.state.GateLifted {
		r.job.SetStage(stageApplying)
		awaited := fmt.Sprintf("pod %s to start, and then up to %ds for its command", r.pod.Name, r.request.RunTimeout)
		r.recorder.startDeadline(awaited, assess.TimeBudget{Timeout: seconds(r.request.WaitLimits.Timeout)})
		if r.request.Stdin {
			r.job.Logf(jobs.Info, "a command that reads its standard input waits until the run's caller has sent that")
		}
		if written, err = r.pod.StartOnce(ctx); err != nil {
			return err
		}
		if r.request.From != "" && written != nil {
			r.job.SetRelease(written.Labels[manifest.LabelVersion], manifest.AppContainer(written.Labels, &written.Spec).Image)
		}
		r.recorder.SaveSoon()
	}
	r.dropContent()
	followOutput := func(look *await.Look) {
		if look.CommandRunning {
			r.output.Follow(ctx, *r.state.Pod)
		}
	}
	target := r.waiter.openPod(r.request, r.pod.Name, written)
	goal := assess.CommandEnded(*r.state.Pod, seconds(r.request.RunTimeout), r.request.WaitLimits)
	result, err := r.waiter.forVerdict(ctx, target, goal, append(r.reporters, followOutput)...)
	setExitCode(r.job, result.ExitCode)
	return err
}

// cleanUp stores the output and the verdict, and only then removes the pod that shows them. What
// a command prints while it is being stopped is added afterwards.
func (r *run) cleanUp(ctx context.Context) error {
	r.dropContent()
	if r.state.Pod != nil {
		r.output.Gather(ctx, *r.state.Pod)
	}
	if err := r.storeBeforeRemoval(ctx); err != nil {
		return err
	}
	if _, err := r.remove(ctx); err != nil {
		return err
	}
	if r.state.Pod != nil {
		r.output.GatherRest(ctx)
		if err := r.output.Store(ctx); err != nil {
			return err
		}
	}
	// If this is refused, the garbage collector still removes the Secret.
	return judge.IgnoreFailure(r.pod.DeleteRunSecret(ctx))
}

// storeBeforeRemoval gives the store only a moment if the command has not ended, since it must be
// stopped on time. What is not stored by then is stored after the pod's removal.
func (r *run) storeBeforeRemoval(ctx context.Context) error {
	storeCtx := ctx
	if r.job.Record().Result.ExitCode == nil {
		var cancel context.CancelFunc
		storeCtx, cancel = context.WithTimeout(ctx, storeBeforeStopping)
		defer cancel()
	}
	var outputErr error
	if r.state.Pod != nil && ctx.Err() == nil {
		outputErr = r.output.Store(storeCtx)
		if r.job.Record().Verdict.Status != jobs.Succeeded {
			r.job.SetStage(assess.StageTerminating)
		}
	}
	err := cmp.Or(outputErr, r.startCleanUp(storeCtx))
	if storeCtx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (r *run) changes() string {
	if r.state.Pod == nil {
		return ""
	}
	return r.recorder.change(r.state.GateLifted, "started pod "+r.pod.Name+", so the command may have done part of its work")
}

func (r *run) summary(record *jobs.Record) string {
	if record.Result.ExitCode == nil {
		return "the command did not run to its end"
	}
	return fmt.Sprintf("the command exited with code %d", *record.Result.ExitCode)
}
