package deploy

import (
	"context"
	"errors"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// CheckTag returns a ReleaseConflict if a process of a version that is sent again would pull another build than it
// has run. If that cannot be found out it only warns, since the pods are given the earlier build's digest in any case.
// pulled is a part of the task's state, and keeps the answer for another leader.
func CheckTag(ctx context.Context, t *task.Task, process spec.Workload, ran build.Build, pulled *BuildsByTag) error {
	if !ran.Known() || !build.FollowsTag(process.Image, process.PullPolicy) {
		return nil
	}
	t.Logf(jobs.Info, "%s has run before, so a pod pulls %s to see whether that tag has moved", process.Version, process.Image)
	var state workload.PodState
	pod := t.Writer.TagCheck(process, &state)
	present, err := pullOnce(ctx, t, pod, &state, pulled)
	if _, deleteErr := pod.Delete(ctx); judge.IgnoreFailure(deleteErr) != nil {
		err = errors.Join(err, deleteErr)
	}
	switch failure := judge.FailureOf(err); {
	case failure != nil:
		t.Warn(judge.TagNotChecked, "it is not known whether "+process.Image+" has moved, so "+process.Version+" runs the build that it ran before: "+failure.Message)
		return nil
	case err == nil && present.Differs(ran):
		return workload.MovedTag(process.Version, process.Image, ran, present)
	default:
		return err
	}
}

// pullOnce creates a tag check's pod and waits until its node has said what it has pulled, unless an earlier attempt has stored that.
func pullOnce(ctx context.Context, t *task.Task, pod *workload.Pod, state *workload.PodState, pulled *BuildsByTag) (present build.Build, err error) {
	request := pod.Request()
	if earlier := (*pulled)[build.Tag(request.Image)]; len(earlier) > 0 {
		return earlier[0], nil
	}
	written, err := pod.CreateTagCheck(ctx)
	if err != nil {
		return present, err
	}
	goal := assess.BuildKnown(*state.Pod, &present, request.WaitLimits)
	if err := t.AwaitAside(ctx, t.OpenPod(pod, written), goal, task.Seconds(request.WaitLimits.Timeout)); err != nil {
		return present, err
	}
	pulled.Add(request.Image, present)
	t.SaveSoon()
	return present, t.Job().Checkpoint(ctx)
}
