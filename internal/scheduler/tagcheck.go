package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// checkTag returns a ReleaseConflict if a process of a version that is sent again would pull another build than it
// has run. If that cannot be found out it only warns, since the pods are given the earlier build's digest in any case.
func (w *waiter) checkTag(ctx context.Context, process spec.Workload, ran build.Build) error {
	if !ran.Known() || !build.FollowsTag(process.Image, process.PullPolicy) {
		return nil
	}
	job := w.recorder.job
	job.Logf(jobs.Info, "%s has run before, so a pod pulls %s to see whether that tag has moved", process.Version, process.Image)
	var state workload.PodState
	pod := w.writer.TagCheck(process, &state)
	present, err := w.pullOnce(ctx, process, pod, &state)
	if _, deleteErr := pod.Delete(ctx); judge.IgnoreFailure(deleteErr) != nil {
		err = errors.Join(err, deleteErr)
	}
	switch failure := judge.FailureOf(err); {
	case failure != nil:
		job.Warn(judge.TagNotChecked, "it is not known whether "+process.Image+" has moved, so "+process.Version+" runs the build that it ran before: "+failure.Message)
		return nil
	case err == nil && present.Differs(ran):
		return workload.MovedTag(process.Version, process.Image, ran, present)
	default:
		return err
	}
}

// pullOnce is pull, unless an earlier attempt has stored the answer.
func (w *waiter) pullOnce(ctx context.Context, process spec.Workload, pod *workload.Pod, state *workload.PodState) (build.Build, error) {
	pulled := &w.recorder.state.Pulled
	if earlier := (*pulled)[build.Tag(process.Image)]; len(earlier) > 0 {
		return earlier[0], nil
	}
	present, err := w.pull(ctx, process, pod, state)
	if err != nil {
		return present, err
	}
	pulled.add(process.Image, present)
	w.recorder.SaveSoon()
	return present, w.recorder.job.Checkpoint(ctx)
}

// pull creates a tag check's pod, and waits until its node has said what it has pulled.
func (w *waiter) pull(ctx context.Context, process spec.Workload, pod *workload.Pod, state *workload.PodState) (present build.Build, err error) {
	written, err := pod.CreateTagCheck(ctx)
	if err != nil {
		return present, err
	}
	t := w.openPod(pod.Request(), pod.Name, written)
	defer t.source.Close()
	w.begin(t, time.Now())
	t.options.Deadline = await.Deadline{At: time.Now().Add(seconds(process.WaitLimits.Timeout)), ForSlowPull: diagnose.SlowPullExtension}
	t.options.Stop = w.recorder.job.Canceled()
	_, err = await.Until(ctx, assess.BuildKnown(*state.Pod, &present, process.WaitLimits), &t.source, &t.options)
	return present, err
}
