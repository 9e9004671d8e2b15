package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
	"github.com/podsvc/podsvc/internal/scheduler/task"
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
	task    *task.Task
	request spec.Terminate
	state   struct {
		task.Timing
		workload.TerminationState
	}
}

func newTerminate(t *task.Task, request spec.Terminate) (task.Operation, error) {
	op := &terminate{task: t, request: request}
	return op, t.Load(&op.state)
}

func (t *terminate) Run(ctx context.Context) error {
	if t.state.Deleted == nil {
		// An earlier leader may have deleted the type, and not lived to store that.
		isFirstAttempt := t.task.Work().Deadline.IsZero()
		hadSchedule := len(appcache.Schedules(t.task.Cluster.Cache, t.request.Namespace, t.request.AppType)) > 0
		t.task.StartApplying(task.Seconds(judge.DefaultWaitLimits().Timeout))
		if t.request.Pod == "" {
			live := appcache.Templates(t.task.Cluster.Cache, t.request.Namespace, nil)
			if err := rights.Require(t.task.Job().Record(), rights.ToTerminate(t.request.AppType, live)); err != nil {
				return err
			}
		}
		going, err := t.task.Writer.Terminate(ctx, t.request, &t.state.TerminationState)
		if err != nil {
			return err
		}
		if t.request.AppType != "" && t.request.Pod == "" && isFirstAttempt && !hadSchedule && len(going)+len(t.state.Deleted.Deployments) == 0 {
			warnOfMissingType(t.task, t.request.AppType)
		}
		t.startDeadline(going)
	}
	target := t.task.Open(workload.TerminationSelector(t.request), judge.DefaultWaitLimits())
	_, err := t.task.AwaitVerdict(ctx, target, assess.Removed(*t.state.Deleted, assess.StuckPods(t.request.IgnoreStuck)))
	return err
}

// warnOfMissingType is for a job that succeeds since what it is to stop is not there. That may be a repeat, or a slip.
func warnOfMissingType(t *task.Task, appType string) {
	t.Warn(judge.NotFound, "there is no process type "+appType+", so nothing was stopped"+t.Writer.SuggestType(appType))
}

func (t *terminate) startDeadline(going []*snapshot.Pod) {
	timeout := longestGracePeriod(going) + diagnose.StuckAfter + garbageCollectionTime + time.Duration(len(going))*garbageCollectionPerPod
	awaited := fmt.Sprintf("%s of %s to be gone", phrase.Pods(len(going)), cmp.Or(t.request.AppType, t.request.Namespace))
	if t.request.Pod != "" {
		awaited = "pod " + t.request.Pod + " to be gone"
	}
	t.task.StartDeadline(awaited, assess.TimeBudget{Timeout: timeout.Truncate(time.Second)})
}

func longestGracePeriod(pods []*snapshot.Pod) (longest time.Duration) {
	for _, pod := range pods {
		longest = max(longest, diagnose.GracePeriod(&pod.Object.Spec))
	}
	return longest
}

func (t *terminate) CleanUp(context.Context) error { return nil }

func (t *terminate) Changes() string {
	what := "all of the app's Deployments, pods and Secrets"
	if t.request.Pod != "" {
		what = "pod " + t.request.Pod
	} else if !t.request.All {
		what = "the Deployment and pods of " + t.request.AppType
	}
	return t.task.Change(t.state.Deleted != nil, "deleted "+what+", which is not undone")
}

func (t *terminate) Summary(work jobs.Work) string { return removalSummary(work) }

// removalSummary is the summary of a job that waits for pods to go.
func removalSummary(work jobs.Work) string {
	return fmt.Sprintf("%s ready, %d terminating", phrase.Pods(work.Progress.Ready), work.Progress.Terminating)
}
