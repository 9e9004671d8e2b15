// Package task is what an operation works with, as a whole job or as a step of one. A Task joins the job's
// record to the writers of package workload and to the judge's wait, and keeps the operation's state to resume from.
package task

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Task is one attempt at a job, or at one of its steps.
type Task struct {
	*jobs.Task
	Namespace string
	Cluster   *workload.Cluster
	Writer    workload.Writer
	// Outputs is the memory in which all runs keep their output.
	Outputs runlog.Memory
	// MayHaveWritten means that this attempt or an earlier one has got past the Save that comes before its write.
	MayHaveWritten bool

	state State
	// resumedAt is when this attempt took over from another; zero for the first.
	resumedAt time.Time
	// blocker identifies the cause that was last reported.
	blocker blockerKey
	// blockedMu lets writers that only check something be blocked at the same time.
	blockedMu sync.Mutex
}

// New returns a task, which must be given its state by Load.
func New(handle *jobs.Task, cluster *workload.Cluster, outputs runlog.Memory) *Task {
	record := handle.Job().Record()
	t := &Task{Task: handle, Namespace: record.Namespace, Cluster: cluster, Outputs: outputs}
	t.Writer = cluster.Writer(record.Namespace, record.ID, t)
	if handle.Resumed() {
		t.resumedAt, t.MayHaveWritten = time.Now(), !handle.Work().Deadline.IsZero()
	}
	return t
}

// Stop is closed when the task is canceled. It is nil once the task is decided, since cleaning up cannot be canceled.
func (t *Task) Stop() <-chan struct{} {
	if t.Decided() {
		return nil
	}
	return t.Canceled().Done()
}

// RecoveredSince returns when this attempt took over or, if that is later, when an outage ended after since.
func (t *Task) RecoveredSince(since time.Time) time.Time {
	if recovered := t.Cluster.Link.Recovered(); recovered.After(since) && recovered.After(t.resumedAt) {
		return recovered
	}
	return t.resumedAt
}

// DropInput says that the task no longer holds the bulk of its request. For a step it does nothing, since others may need that.
func (t *Task) DropInput() {
	if job := t.Job(); t.Task == &job.Task {
		job.DropInput()
	}
}

// SetExitCode gives the task's result the exit code of its pod.
func (t *Task) SetExitCode(code *int32) {
	t.SetResult(func(result *jobs.Result) { result.ExitCode = code })
}

// CachedPods returns the pods that a selector picks, as the cache has them now.
func (t *Task) CachedPods(selector observe.Selector) []*snapshot.Pod {
	return t.Cluster.Cache.Pods(selector.Namespace, labels.SelectorFromSet(selector.Labels))
}

// CachedObjects does the same for the objects of a process type or, for "", of the whole app.
func (t *Task) CachedObjects(appType string) snapshot.Snapshot {
	return t.Cluster.Cache.Snapshot(appcache.ProcessType(t.Namespace, appType))
}

// CachedVersions does the same for the version of each of the app's process types.
func (t *Task) CachedVersions() map[string]string {
	return appcache.Versions(t.Cluster.Cache, t.Namespace)
}

// Seconds returns a duration of a request.
func Seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// State is what an operation keeps in the job's record, to resume from: a pointer to a struct
// that embeds Timing. Its JSON is part of the record format.
type State interface{ timing() *Timing }

// Load fills state with what an earlier attempt has stored, and has the task store it from then on.
func (t *Task) Load(state State) error {
	t.state = state
	if stored := t.Work().State; len(stored) > 0 && json.Unmarshal(stored, state) != nil {
		return errors.New("the job's checkpoint cannot be read") // The decoder's own error could quote a secret.
	}
	return nil
}

// SaveSoon has the state stored in the background, within moments.
func (t *Task) SaveSoon() {
	if encoded := spec.Encode(t.state); string(encoded) != "{}" || len(t.Work().State) > 0 {
		t.SetState(encoded)
	}
}

// Save stores the state before it returns. Until the verdict, it returns retry.ErrStopped
// if the job has been canceled or superseded by then, so that the next write is not made.
func (t *Task) Save(ctx context.Context) error {
	t.SaveSoon()
	if t.Decided() {
		return t.Job().Checkpoint(ctx)
	}
	err := t.CheckpointAndConfirm(ctx)
	if errors.Is(err, jobs.ErrTooLarge) {
		return &judge.Failure{
			Reason: judge.Rejected, Message: "what the job would replace is too large for its record, so it could not be rolled back",
			Hint: "Make the present Deployment's arguments, variables and annotations smaller, or terminate that process type first.",
		}
	}
	t.MayHaveWritten = t.MayHaveWritten || err == nil
	return err
}
