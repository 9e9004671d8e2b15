package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// longestFeedWait keeps a feed that has stalled from holding a queue up for long. A job that
// begins without it still waits for it before any change that could not be undone.
const longestFeedWait = 30 * time.Second

// waitForTurn waits until no job is ahead, and returns false if the job was
// canceled or stopped first. A canceled job whose turn it is still goes to the
// executor, since an earlier leader may have acted on it without a trace.
func (r *runner) waitForTurn(ctx context.Context, job *Job) bool {
	record := job.Record()
	r.Observer.Active(record.Kind, Queued, +1)
	defer r.Observer.Active(record.Kind, Queued, -1)

	if record.supersedes() {
		r.cancelJobsAhead(ctx, job)
	}
	if record.WriteID == "" && r.index.directlyAhead(record) != "" {
		// Until its first update, a record's order is only its revision, which an edit by someone else would change.
		job.writer.markDirty()
	}
	for {
		ahead := r.index.directlyAhead(record)
		if ahead == "" {
			return ctx.Err() == nil
		}
		if !r.waitUntilNotAhead(ctx, job, ahead) {
			return false
		}
	}
}

// waitUntilNotAhead waits until the job with this id has finished, is gone, or no longer
// comes first. It returns false if this job is canceled or stopped before that.
func (r *runner) waitUntilNotAhead(ctx context.Context, job *Job, id string) bool {
	updates, stop := r.index.watch(id)
	defer stop()
	order, other := job.Record().Order, r.index.get(id).Record
	for other != nil && other.Lock != nil && !other.Status.Finished() && other.Order < order {
		if other.Damage != "" {
			job.Logf(Warning, "job %s is ahead, and this podsvc cannot read its record; waiting until podsvc is upgraded, or that record is deleted", id)
		}
		select {
		case other = <-updates:
		case <-r.canceled.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
	// The leader knows of its own writes ahead of the feed. A cancel, or a job that supersedes
	// this one, may have been accepted before the last of them, and must be heard first.
	if other != nil {
		ctx, cancel := context.WithTimeout(ctx, longestFeedWait)
		defer cancel()
		_ = r.index.awaitFeed(ctx, other.Revision)
	}
	return true
}

// AcceptedBehind returns the jobs that this one was queued behind when it was accepted, oldest first:
// those with a conflicting lock and a lower Order that were unfinished then. They are as they stand
// now, so the finished ones are summaries. It compares the store's revisions, and no clocks.
func (j *Job) AcceptedBehind() []*Record {
	own, index := j.Record(), j.runner.index
	// A new leader's feed may lag. If the wait fails, the job has been stopped and can store nothing.
	_ = index.awaitFeed(j.writer.ctx, own.Order)
	records := index.where(own.wasAcceptedBehind)
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Order, b.Order) })
	return records
}

// OfSameNamespace returns the jobs of this one's namespace, newest first. The finished ones are summaries.
func (j *Job) OfSameNamespace() []*Record {
	own, index := j.Record(), j.runner.index
	_ = index.awaitFeed(j.writer.ctx, own.Order) // As in AcceptedBehind.
	records := index.where(Filter{Namespace: own.Namespace}.matches)
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(b.Order, a.Order) })
	return records
}

// wasAcceptedBehind reports whether other was ahead of this job in its queue when this job was accepted.
// A restored copy never has a turn, so no job is behind it.
func (r *Record) wasAcceptedBehind(other *Record) bool {
	if r.Lock == nil || other.Lock == nil || other.Namespace != r.Namespace || other.Order >= r.Order {
		return false
	}
	if other.Restored != "" {
		return false
	}
	conflicts := r.Lock.Name == other.Lock.Name || r.Lock.Name == "" || other.Lock.Name == ""
	return conflicts && (!other.Status.Finished() || other.endRevision() > r.Order)
}
