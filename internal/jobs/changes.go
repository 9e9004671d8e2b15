package jobs

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"
)

const (
	// changesPause lets a burst of changes wake each reader only once.
	changesPause = 20 * time.Millisecond
	// changesIdle is the longest time for which a reader is told nothing.
	changesIdle = 15 * time.Second
	// longestLag is how long a replica may take to get as far as the one that a reader has come from.
	longestLag = 2 * time.Second
)

// Change is one item of Service.Changes.
type Change struct {
	// Job is without its log and evidence. It is nil if the item only gives the position.
	Job *Record
	// Position is where to resume after this item, on any replica.
	Position uint64
}

// Changes yields each unfinished job that matches, and then each job whenever its status or stage changes, until ctx
// ends. Given a position, it begins with the jobs that have ended since. It may repeat a job, but misses no end for as
// long as the record is kept. It asks filter.Visible again for each job, and ignores the limit and the cursor.
func (s *Service) Changes(ctx context.Context, filter Filter, after *uint64) iter.Seq[Change] {
	filter.Cursor = Cursor{}
	return func(yield func(Change) bool) {
		reader := s.index.newChangeReader(ctx, after)
		// Before any job, so that a reader which is cut off at once can resume.
		for idle := true; ctx.Err() == nil; {
			if idle && !yield(Change{Position: reader.position}) {
				return
			}
			changes, grown := reader.read(filter)
			for _, change := range changes {
				change.Job = s.shown(change.Job)
				if filter.hasStatus(change.Job.Status) && (filter.Visible == nil || filter.Visible(change.Job.Namespace)) {
					change.Job = change.Job.withoutDetails()
					if !yield(change) {
						return
					}
					reader.toldAt = time.Now()
				}
			}
			idle = reader.sleep(ctx, grown)
		}
	}
}

// changeReader is one reader's place in the journal.
type changeReader struct {
	index *index
	// next is the count of the first change that it has not read, and position the revision up to which it has read.
	next, position uint64
	toldAt         time.Time
}

func (x *index) newChangeReader(ctx context.Context, after *uint64) *changeReader {
	r := &changeReader{index: x, toldAt: time.Now()}
	if after == nil {
		x.mu.RLock()
		defer x.mu.RUnlock()
		r.position = x.journal.position
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, longestLag)
	defer cancel()
	// A position that this replica does not reach may be from before a restore of etcd. Then any end may be news.
	if x.awaitFeed(ctx, *after) == nil {
		r.position = *after
	}
	return r
}

// read returns the changes that are new to the reader, and a channel that is closed when there are more.
func (r *changeReader) read(filter Filter) (changes []Change, grown <-chan struct{}) {
	x, j := r.index, &r.index.journal
	x.mu.RLock()
	defer x.mu.RUnlock()
	if r.next < j.oldest {
		changes, r.next = r.search(filter), j.count
	}
	for ; r.next < j.count; r.next++ {
		if record := j.ring[r.next%journalLength]; filter.matches(record) {
			changes = append(changes, Change{record, record.Revision})
		}
	}
	r.position = j.position
	return changes, j.grown
}

// search returns, from the index, the jobs that have ended since the reader's position and then the unfinished ones.
func (r *changeReader) search(filter Filter) []Change {
	var ended, unfinished []Change
	now := r.index.journal.position
	if r.position > r.index.feedRevision {
		r.position = 0 // The store has been restored from a backup.
	}
	for _, each := range r.index.entries {
		switch {
		case each.Damage != "" || !filter.matches(each.Record):
		case !each.Status.Finished():
			unfinished = append(unfinished, Change{each.Record, now})
		// An end that this replica knows ahead of its feed comes through the journal.
		case each.endRevision() > r.position && each.endRevision() <= now:
			ended = append(ended, Change{each.Record, each.endRevision()})
		}
	}
	slices.SortFunc(ended, func(a, b Change) int { return cmp.Compare(a.Position, b.Position) })
	slices.SortFunc(unfinished, func(a, b Change) int { return cmp.Compare(a.Job.Order, b.Job.Order) })
	return append(ended, unfinished...)
}

// sleep waits for more changes. It returns true if the reader has been told nothing for too long instead.
func (r *changeReader) sleep(ctx context.Context, grown <-chan struct{}) (idle bool) {
	select {
	case <-ctx.Done():
	case <-grown:
		time.Sleep(changesPause)
	case <-time.After(time.Until(r.toldAt.Add(changesIdle))):
	}
	if idle = time.Since(r.toldAt) >= changesIdle; idle {
		r.toldAt = time.Now()
	}
	return idle
}
