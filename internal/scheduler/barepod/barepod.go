// Package barepod has the operations that make one pod with no controller: a create, and the run of a one-off command.
package barepod

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// State is what a create or a run keeps to resume from. Its JSON is part of the record format.
type State struct {
	task.Timing
	workload.PodState
}

// barePod is what a create and a run have in common: one pod, which the job may remove again.
type barePod struct {
	task    *task.Task
	request spec.Workload
	state   *State
	pod     *workload.Pod
}

func newBarePod(t *task.Task, request spec.Workload, state *State) barePod {
	return barePod{task: t, request: request, state: state, pod: t.Writer.Pod(request, &state.PodState)}
}

// dropContent frees most of the request's memory, which nothing needs once the pod is written.
func (b *barePod) dropContent() {
	b.request = b.request.WithoutContent()
	b.pod.DropContent()
	b.task.DropInput()
}

// startCleanUp stores the verdict, with a deadline for the pod's removal.
func (b *barePod) startCleanUp(ctx context.Context) error {
	return b.task.StartCleanUp(ctx, task.Seconds(b.request.TerminationGrace)+diagnose.StuckAfter)
}

// remove deletes the pod if this job made it, and waits until it is gone or stuck. It reports whether it deleted one.
func (b *barePod) remove(ctx context.Context) (bool, error) {
	uid, err := b.pod.Delete(ctx)
	if failure := judge.FailureOf(err); failure != nil && uid != "" {
		b.task.Warn(judge.PodNotRemoved, "pod "+b.pod.Name+" could not be removed, and may still be running: "+failure.Message)
	}
	if err != nil || uid == "" {
		return false, judge.IgnoreFailure(err)
	}
	removed := assess.Removed(assess.Deleted{Pods: []types.UID{uid}}, assess.IgnoreStuck)
	return true, judge.IgnoreFailure(b.task.AwaitCleanUp(ctx, b.task.OpenPod(b.pod, nil), removed, b.task.LogPodChanges()))
}
