package jobs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// progressWritesPerSecond bounds the progress writes of all jobs together.
	// Checkpoints and verdicts do not count against it.
	progressWritesPerSecond = 100
	// When many jobs make progress at once, the API server is busy with their pods,
	// and progress writes would slow it further. So a write waits delayPerPendingWrite
	// for each job that has one pending, up to maxProgressDelay. Most jobs then end
	// before they have written any progress.
	delayPerPendingWrite = 25 * time.Millisecond
	maxProgressDelay     = 5 * time.Second
)

// progressQueue paces the progress writes of a term's jobs. The namespaces take turns,
// so that a burst in one does not hold up the progress of the others.
type progressQueue struct {
	ctx   context.Context
	limit *rate.Limiter
	// pending counts the writes that are planned, but not yet due.
	pending atomic.Int64
	// unstarted counts those, and the ones that are due and wait for their turn.
	unstarted atomic.Int64

	mu sync.Mutex
	// due holds, by namespace, the writers that wait for their turn. A namespace is
	// in it for as long as a goroutine drains its writers.
	due map[string][]*writer
}

func newProgressQueue(ctx context.Context) *progressQueue {
	return &progressQueue{ctx: ctx, limit: rate.NewLimiter(progressWritesPerSecond, progressWritesPerSecond/5), due: map[string][]*writer{}}
}

// add has w.writeProgress called after delay, or later if many jobs have progress to write.
func (q *progressQueue) add(w *writer, delay time.Duration) {
	q.pending.Add(1)
	q.unstarted.Add(1)
	q.wait(w, 0, delay)
}

// behind reports whether so many writes are planned that a new one would wait for over a second.
func (q *progressQueue) behind() bool {
	return time.Duration(q.unstarted.Load())*delayPerPendingWrite > time.Second
}

// wait makes a write due once delay is over, of which waited has passed already. It waits longer if more writes are pending by then.
func (q *progressQueue) wait(w *writer, waited, delay time.Duration) {
	time.AfterFunc(delay-waited, func() {
		if longer := min(time.Duration(q.pending.Load())*delayPerPendingWrite, maxProgressDelay); longer > delay && w.ctx.Err() == nil {
			q.wait(w, delay, longer)
			return
		}
		q.pending.Add(-1)
		q.mu.Lock()
		waiting, draining := q.due[w.namespace]
		q.due[w.namespace] = append(waiting, w)
		q.mu.Unlock()
		if !draining {
			q.drain(w.namespace)
		}
	})
}

// drain starts a namespace's writes. It waits for the limiter with one of them at a time, which makes the turns.
func (q *progressQueue) drain(namespace string) {
	for w := q.next(namespace); w != nil; w = q.next(namespace) {
		if !w.wantsWrite() || q.limit.Wait(q.ctx) == nil {
			go w.writeProgress()
		}
		q.unstarted.Add(-1)
	}
}

func (q *progressQueue) next(namespace string) *writer {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.due[namespace]
	if len(waiting) == 0 {
		delete(q.due, namespace)
		return nil
	}
	w := waiting[0]
	waiting[0], q.due[namespace] = nil, waiting[1:]
	return w
}
