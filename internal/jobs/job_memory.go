package jobs

import (
	"context"

	"github.com/podsvc/podsvc/internal/fair"
)

const (
	// maxLargeInputBytes bounds the large inputs that executors have in hand. Each takes several
	// times its size while it is being worked on: decoded, as manifests, and as requests.
	maxLargeInputBytes = 16 << 20
	// maxStateBytes bounds what running jobs have reserved for their checkpoints. Each takes several
	// times its size in memory: decoded, in the job's draft, and in the stored record.
	maxStateBytes = 16 << 20
)

// Input returns the job's input. For one so large that the store has left it out of the record, it
// waits its turn while too many others are in hand; call DropInput once most of it is let go.
func (j *Job) Input(ctx context.Context) ([]byte, error) {
	record := j.Record()
	if record.InputSize == 0 {
		return record.Input, nil
	}
	j.takeMemory(ctx, j.runner.largeInputs, record.InputSize, "this request is large, so it waits until podsvc is done with some of the other large ones")
	j.inputInHand.Add(int32(record.InputSize))
	return retryWhileUnavailable(ctx, func(ctx context.Context) ([]byte, error) { return j.runner.Store.Input(ctx, record) })
}

// DropInput says that the executor no longer holds the bulk of the input. The end of Execute implies it.
func (j *Job) DropInput() {
	if size := j.inputInHand.Swap(0); size > 0 {
		j.runner.largeInputs.Release(j.Record().Namespace, int64(size))
	}
}

// ReserveState sets memory aside for a checkpoint of this size, which the request's own size says nothing about.
// It waits its turn while other jobs hold too much. Call it before Input, and call free when the job ends.
func (j *Job) ReserveState(ctx context.Context, size int) (free func()) {
	memory, namespace := j.runner.states, j.Record().Namespace
	if size > 0 {
		j.takeMemory(ctx, memory, size, "podsvc is keeping many large Deployments for other jobs' rollbacks, so this job waits until some of those have ended")
	}
	return func() { memory.Release(namespace, int64(size)) }
}

// takeMemory takes an amount of a limited memory, and logs why if it has to wait for that. A job that has begun under an
// earlier leader has a deadline to keep, and one that is to end only cleans up, so those go over the limit instead.
func (j *Job) takeMemory(ctx context.Context, memory *fair.Semaphore, size int, why string) {
	record, amount := j.Record(), int64(size)
	if memory.TryAcquire(record.Namespace, amount) {
		return
	}
	if record.Deadline.IsZero() && record.Verdict == nil {
		j.Logf(Info, "%s", why)
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(j.runner.canceled, stop)()
		if memory.Acquire(ctx, record.Namespace, amount) == nil {
			return
		}
	}
	memory.Force(record.Namespace, amount)
}
