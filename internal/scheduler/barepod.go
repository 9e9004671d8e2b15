package scheduler

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// barePod is what a create and a run have in common: one pod, which the job may remove again.
type barePod struct {
	job      *jobs.Job
	recorder *recorder
	waiter   *waiter
	request  spec.Workload
	state    *workload.PodState
	pod      *workload.Pod
}

func newBarePod(t *parts, request spec.Workload) barePod {
	state := &t.recorder.state.PodState
	return barePod{job: t.job, recorder: t.recorder, waiter: t.waiter, request: request, state: state, pod: t.writer.Pod(request, state)}
}

// dropContent frees most of the request's memory, which nothing needs once the pod is written.
func (b *barePod) dropContent() {
	b.request = b.request.WithoutContent()
	b.pod.DropContent()
	b.job.ReleaseInput()
}

// startCleanUp stores the verdict, with a deadline for the pod's removal.
func (b *barePod) startCleanUp(ctx context.Context) error {
	return b.recorder.startCleanUp(ctx, seconds(b.request.TerminationGrace)+diagnose.StuckAfter)
}

// remove deletes the pod if this job made it, and waits until it is gone or stuck. It reports whether it deleted one.
func (b *barePod) remove(ctx context.Context) (bool, error) {
	uid, err := b.pod.Delete(ctx)
	if failure := judge.FailureOf(err); failure != nil && uid != "" {
		b.job.Warn(judge.PodNotRemoved, "pod "+b.pod.Name+" could not be removed, and may still be running: "+failure.Message)
	}
	if err != nil || uid == "" {
		return false, judge.IgnoreFailure(err)
	}
	removed := assess.Removed(assess.Deleted{Pods: []types.UID{uid}}, assess.IgnoreStuck)
	// The first look finds the pod in the state that the log has already.
	logChanges := afterFirstLook(logEveryPodState(b.job))
	return true, judge.IgnoreFailure(b.waiter.forCleanUp(ctx, b.waiter.openPod(b.request, b.pod.Name, nil), removed, logChanges))
}

func setExitCode(job *jobs.Job, code *int32) {
	job.SetResult(func(result *jobs.Result) { result.ExitCode = code })
}
