package jobs

import (
	"context"
	"slices"
)

// watch returns a channel with each change of a record from now on, and the function that stops it. A nil record means that it is gone.
// The channel holds only the newest version, so a slow reader delays nobody, and it holds that version whole, where the index keeps a summary.
func (x *index) watch(id string) (<-chan *Record, func()) {
	updates := make(chan *Record, 1)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.watchers[id] = append(x.watchers[id], updates)
	return updates, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.watchers[id] = slices.DeleteFunc(x.watchers[id], func(other chan *Record) bool { return other == updates })
		if len(x.watchers[id]) == 0 {
			delete(x.watchers, id)
		}
	}
}

// notify needs the index's write lock, which makes it the only sender.
func (x *index) notify(id string, record *Record) {
	for _, updates := range x.watchers[id] {
		select {
		case <-updates:
		default:
		}
		updates <- record
	}
}

// moveFeed needs the index's write lock.
func (x *index) moveFeed(revision uint64) {
	x.feedRevision = revision
	close(x.feedMoved)
	x.feedMoved = make(chan struct{})
}

// feedPosition returns the revision up to which the feed has been applied, and a channel that is closed when that changes.
func (x *index) feedPosition() (revision uint64, moved <-chan struct{}) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.feedRevision, x.feedMoved
}

// awaitFeed returns once the index has every change up to a revision, or ctx has ended.
func (x *index) awaitFeed(ctx context.Context, revision uint64) error {
	for {
		position, moved := x.feedPosition()
		if position >= revision {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
