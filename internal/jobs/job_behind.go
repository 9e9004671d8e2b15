package jobs

import (
	"cmp"
	"slices"
)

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
