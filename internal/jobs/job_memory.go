package jobs

import (
	"context"

	"github.com/podsvc/podsvc/internal/fair"
)

// maxStateBytes bounds what running jobs have reserved for their checkpoints. Each takes several
// times its size in memory: decoded, in the job's draft, and in the stored record.
const maxStateBytes = 16 << 20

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
		go func() {
			select {
			case <-j.Canceled():
				stop()
			case <-ctx.Done():
			}
		}()
		if memory.Acquire(ctx, record.Namespace, amount) == nil {
			return
		}
	}
	memory.Force(record.Namespace, amount)
}
