package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Kubernetes' garbage collector deletes a Deployment's pods, at 20 a second by
// default. The deadline allows for that; each pod is also held to its own grace period.
const (
	garbageCollectionTime   = time.Minute
	garbageCollectionPerPod = 100 * time.Millisecond
)

// terminate removes one pod, a process type or the app, and waits until it is gone.
type terminate struct {
	job      *jobs.Job
	recorder *recorder
	waiter   *waiter
	writer   workload.Writer
	request  spec.Terminate
	state    *workload.TerminationState
}

func newTerminate(t *parts, request spec.Terminate) operation {
	return &terminate{
		job: t.job, recorder: t.recorder, waiter: t.waiter, writer: t.writer, request: request,
		state: &t.recorder.state.TerminationState,
	}
}

func (t *terminate) run(ctx context.Context) error {
	if t.state.Deleted == nil {
		t.recorder.startApplying(seconds(judge.DefaultWaitLimits().Timeout))
		going, err := t.writer.Terminate(ctx, t.request, t.state)
		if err != nil {
			return err
		}
		t.startDeadline(going)
	}
	target := t.waiter.open(workload.TerminationSelector(t.request), judge.DefaultWaitLimits())
	_, err := t.waiter.forVerdict(ctx, target, assess.Removed(*t.state.Deleted, assess.StuckPods(t.request.IgnoreStuck)))
	return err
}

func (t *terminate) startDeadline(going []*snapshot.Pod) {
	timeout := longestGracePeriod(going) + diagnose.StuckAfter + garbageCollectionTime + time.Duration(len(going))*garbageCollectionPerPod
	awaited := fmt.Sprintf("%s of %s to be gone", phrase.Pods(len(going)), cmp.Or(t.request.AppType, t.request.Namespace))
	if t.request.Pod != "" {
		awaited = "pod " + t.request.Pod + " to be gone"
	}
	t.recorder.startDeadline(awaited, assess.TimeBudget{Timeout: timeout.Truncate(time.Second)})
}

func longestGracePeriod(pods []*snapshot.Pod) (longest time.Duration) {
	for _, pod := range pods {
		longest = max(longest, diagnose.GracePeriod(&pod.Object.Spec))
	}
	return longest
}

func (t *terminate) cleanUp(context.Context) error { return nil }

func (t *terminate) changes() string {
	what := "all of the app's Deployments, pods and env Secrets"
	if t.request.Pod != "" {
		what = "pod " + t.request.Pod
	} else if !t.request.All {
		what = "the Deployment and pods of " + t.request.AppType
	}
	return t.recorder.change(t.state.Deleted != nil, "deleted "+what+", which is not undone")
}

func (t *terminate) summary(record *jobs.Record) string { return removalSummary(record) }
