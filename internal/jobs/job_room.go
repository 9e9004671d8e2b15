package jobs

import (
	"context"

	"github.com/podsvc/podsvc/internal/fair"
)

// maxStateBytes bounds what running jobs have reserved for their checkpoints. Each takes several
// times its size in memory: decoded, in the job's draft, and in the stored record.
const maxStateBytes = 16 << 20

// ReserveState takes room for a checkpoint of this size, which the request's own size says nothing about.
// It waits its turn while other jobs hold too much. Call it before Input, and call release when the job ends.
func (j *Job) ReserveState(ctx context.Context, size int) (release func()) {
	room, namespace := j.runner.states, j.Record().Namespace
	if size > 0 {
		j.takeRoom(ctx, room, size, "podsvc is keeping many large Deployments for other jobs' rollbacks, so this job waits until some of those have ended")
	}
	return func() { room.Release(namespace, int64(size)) }
}

// takeRoom takes an amount of a limit, and logs why if it has to wait for that. A job that has begun under an
// earlier leader has a deadline to keep, and one that is to end only cleans up, so those go over the limit instead.
func (j *Job) takeRoom(ctx context.Context, room *fair.Semaphore, size int, why string) {
	record, amount := j.Record(), int64(size)
	if room.TryAcquire(record.Namespace, amount) {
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
		if room.Acquire(ctx, record.Namespace, amount) == nil {
			return
		}
	}
	room.Force(record.Namespace, amount)
}
