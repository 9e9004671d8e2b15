package barepod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// storeBeforeStopping is how long a command that is to be stopped waits for its verdict and output to be stored.
const storeBeforeStopping = 2 * time.Second

// Run carries out a one-off command in a pod of its own, at most once, and keeps its output.
type Run struct {
	barePod
	// Reporters are told of each look at the pod.
	Reporters []await.Reporter

	output output
	// goal returns the goal that decides the run.
	goal func(pod snapshot.PodRef, timeout time.Duration, limits judge.WaitLimits) assess.Goal
}

// output keeps what a command prints. *runlog.Collector is one.
type output interface {
	Follow(context.Context, snapshot.PodRef)
	Gather(context.Context, snapshot.PodRef)
	GatherRest(context.Context)
	Store(context.Context) error
	Close()
}

// NewRun returns a run.
func NewRun(t *task.Task, request spec.Workload, state *State) *Run {
	output := runlog.NewCollector(t.Cluster.Client.CoreV1().Pods(request.Namespace), t.Task, t.Outputs)
	return &Run{barePod: newBarePod(t, request, state), output: output, goal: assess.CommandEnded}
}

// NameSecret gives the run's env Secret a name of its own, for a job that has another run too.
func (r *Run) NameSecret(after string) { r.pod.NameRunSecret(after) }

// FindLostStart notes in the state if an earlier leader has started the command, and not lived to store that.
func (r *Run) FindLostStart(ctx context.Context) error { return r.pod.FindLostStart(ctx) }

// Close stops collecting the output. If ctx has ended because the job's record is gone, it removes the
// pod at once: the sweep for orphans may come too late, since the Lease goes with the state namespace.
func (r *Run) Close(ctx context.Context) {
	if r.state.Pod != nil && errors.Is(context.Cause(ctx), jobs.ErrNotFound) {
		job := r.task.Job()
		RemoveOrphan(context.WithoutCancel(ctx), r.task.Cluster, job.Logger(), r.task.Namespace, job.Record().ID, *r.state.Pod)
	}
	r.output.Close()
}

// RemoveOrphan makes one attempt to remove the pod of a run for which no job is left.
func RemoveOrphan(ctx context.Context, cluster *workload.Cluster, log *zap.Logger, namespace, jobID string, pod snapshot.PodRef) {
	err := cluster.DeleteRun(ctx, namespace, jobID, pod)
	log.Warn("removing the pod of a run whose job has finished or whose record is gone", zap.String("pod", pod.Name), zap.Error(err))
}

// timeout returns how many seconds the command may take. A scheduled type that is run now has as long as at any other time.
func (r *Run) timeout() int32 {
	if r.request.RunTimeout > 0 {
		return r.request.RunTimeout
	}
	if schedules := appcache.Schedules(r.task.Cluster.Cache, r.request.Namespace, r.request.From); len(schedules) > 0 {
		return cmp.Or(schedules[0].RunTimeout, spec.DefaultRunTimeout)
	}
	return spec.DefaultRunTimeout
}

// start lets the pod start, and returns it as written, or nil if that has been done before.
func (r *Run) start(ctx context.Context) (*corev1.Pod, error) {
	if r.state.GateLifted {
		return nil, nil
	}
	r.task.SetStage(jobs.StageApplying)
	awaited := fmt.Sprintf("pod %s to start, and then up to %ds for its command", r.pod.Name, r.timeout())
	r.task.StartDeadline(awaited, assess.TimeBudget{Timeout: task.Seconds(r.request.WaitLimits.Timeout)})
	if r.request.Stdin {
		r.task.Logf(jobs.Info, "a command that reads its standard input waits until the run's caller has sent that")
	}
	written, err := r.pod.StartOnce(ctx)
	if err != nil {
		return nil, err
	}
	if r.request.From != "" && written != nil {
		r.task.Job().SetRelease(written.Labels[manifest.LabelVersion], manifest.AppContainer(written.Labels, &written.Spec).Image)
	}
	r.task.SaveSoon()
	return written, nil
}

// FindRoom is the first part of Run, for a caller who has another choice if there is no room for the pod now. It returns that cause,
// or nil once the pod has a node or anything else has gone wrong, which Run finds again.
func (r *Run) FindRoom(ctx context.Context) (lack *judge.Failure) {
	written, err := r.start(ctx)
	if err == nil {
		_, err = r.task.AwaitVerdict(ctx, r.task.OpenPod(r.pod, written), assess.PodHasNode(*r.state.Pod, r.request.WaitLimits))
	}
	if failure, failed := errors.AsType[*judge.Failure](err); failed && failure.NoRoom {
		return failure
	}
	return nil
}

// Withdraw takes back what FindRoom has made, unless the pod has found room after all. It reports whether Run would begin anew.
func (r *Run) Withdraw(ctx context.Context) (bool, error) {
	if r.state.Pod == nil {
		return true, nil
	}
	return r.pod.Withdraw(ctx)
}

// Run implements task.Operation.
func (r *Run) Run(ctx context.Context) error {
	written, err := r.start(ctx)
	if err != nil {
		return err
	}
	r.dropContent()
	followOutput := func(look *await.Look) {
		if look.CommandRunning {
			r.output.Follow(ctx, *r.state.Pod)
		}
	}
	target := r.task.OpenPod(r.pod, written)
	goal := r.goal(*r.state.Pod, task.Seconds(r.timeout()), r.request.WaitLimits)
	result, err := r.task.AwaitVerdict(ctx, target, goal, append(r.Reporters, followOutput)...)
	r.task.SetExitCode(result.ExitCode)
	return err
}

// CleanUp stores the output and the verdict, and only then removes the pod that shows them. What
// a command prints while it is being stopped is added afterwards.
func (r *Run) CleanUp(ctx context.Context) error {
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
func (r *Run) storeBeforeRemoval(ctx context.Context) error {
	storeCtx := ctx
	if r.task.Work().Result.ExitCode == nil {
		var cancel context.CancelFunc
		storeCtx, cancel = context.WithTimeout(ctx, storeBeforeStopping)
		defer cancel()
	}
	var outputErr error
	if r.state.Pod != nil && ctx.Err() == nil {
		outputErr = r.output.Store(storeCtx)
		if r.task.Work().Verdict.Status != jobs.Succeeded {
			r.task.SetStage(assess.StageTerminating)
		}
	}
	err := cmp.Or(outputErr, r.startCleanUp(storeCtx))
	if storeCtx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Changes implements task.Operation.
func (r *Run) Changes() string {
	if r.state.Pod == nil {
		return ""
	}
	return r.task.Change(r.state.GateLifted, "started pod "+r.pod.Name+", so the command may have done part of its work")
}

// Summary implements task.Operation.
func (r *Run) Summary(work jobs.Work) string {
	if work.Result.ExitCode == nil {
		return "the command did not run to its end"
	}
	return fmt.Sprintf("the command exited with code %d", *work.Result.ExitCode)
}
