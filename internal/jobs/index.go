package jobs

import (
	"maps"
	"sync"
)

// index is a replica's view of the store: unfinished records whole, and
// summaries of the others. The store's feed keeps it current. Answers to the
// replica's own calls go in too, so that it reads its own writes.
type index struct {
	// changed is called, with no lock held, when a record has changed or gone.
	changed func(id string)
	// damaged is called, under the lock, when the count of unreadable records
	// changes: with the record if it is new, and else with nil.
	damaged func(record *Record, count int)
	synced  chan struct{}

	mu       sync.RWMutex
	entries  map[string]entry
	queues   queues
	watchers map[string][]*watcher
	usage    usage
	// fed is the revision up to which the feed has been applied.
	fed uint64
	// buried holds, by id, the records that are known to be deleted, until the feed
	// says so too. Else a feed that lags would bring them back, to be run again.
	buried map[string]grave
}

type grave struct {
	uid      string
	revision uint64
}

type entry struct {
	*Record
	// sequenced means that every older job is in the index too. That holds for a
	// record from the feed, but not for the answer to a create, which may overtake
	// the feed. Only a sequenced job may take its turn.
	sequenced bool
}

type usage struct {
	unfinished, finished, unreadable int
	bytes                            int64
}

func newIndex(changed func(string), damaged func(*Record, int)) *index {
	return &index{
		changed: changed, damaged: damaged, synced: make(chan struct{}),
		entries: map[string]entry{}, queues: queues{}, watchers: map[string][]*watcher{}, buried: map[string]grave{},
	}
}

// Put implements Feed.
func (x *index) Put(record *Record) {
	x.mu.Lock()
	x.fed = record.Revision
	x.set(record, true)
	x.mu.Unlock()
	x.changed(record.ID)
}

// Drop implements Feed.
func (x *index) Drop(record *Record) {
	x.mu.Lock()
	x.fed = record.Revision
	x.unset(record.ID, record.Revision)
	if x.buried[record.ID].uid == record.UID {
		delete(x.buried, record.ID)
	}
	x.mu.Unlock()
	x.changed(record.ID)
}

// Replace implements Feed.
func (x *index) Replace(records []*Record, revision uint64) {
	touched := make(map[string]bool, len(records))
	x.mu.Lock()
	x.fed = revision
	for _, record := range records {
		x.set(record, true)
		touched[record.ID] = true
	}
	maps.DeleteFunc(x.buried, func(id string, g grave) bool { return !touched[id] && g.revision <= revision })
	for id := range x.entries {
		if !touched[id] {
			x.unset(id, revision)
			touched[id] = true
		}
	}
	select {
	case <-x.synced:
	default:
		close(x.synced)
	}
	x.mu.Unlock()
	for id := range touched {
		x.changed(id)
	}
}

// learn takes in records that the store gave directly. complete says that they
// are all the unfinished ones.
func (x *index) learn(complete bool, records ...*Record) {
	x.mu.Lock()
	for _, record := range records {
		// If the feed is past this version and lacks the record, it has been deleted since.
		if _, known := x.entries[record.ID]; known || record.Revision > x.fed {
			x.set(record, complete)
		}
	}
	x.mu.Unlock()
	for _, record := range records {
		x.changed(record.ID)
	}
}

// forget removes a record that the store no longer has.
func (x *index) forget(record *Record) {
	x.mu.Lock()
	if old, known := x.entries[record.ID]; known && old.UID == record.UID {
		x.buried[record.ID] = grave{old.UID, old.Revision}
		x.unset(record.ID, old.Revision)
	}
	x.mu.Unlock()
	x.changed(record.ID)
}

func (x *index) set(record *Record, sequenced bool) {
	if g, buried := x.buried[record.ID]; buried && (g.uid == record.UID || g.revision >= record.Revision) {
		return
	}
	old, known := x.entries[record.ID]
	// A key that is used again gives a new job with the old id.
	same := known && old.UID == record.UID
	if known && old.Revision >= record.Revision {
		old.sequenced = old.sequenced || same && sequenced
		x.entries[record.ID] = old
		return
	}
	if same && old.Damage == "" && old.Order < record.Order {
		// Someone else rewrote the record before an update had copied its order in.
		placed := *record
		placed.Order = old.Order
		record = &placed
	}
	if known {
		x.count(old.Record, -1)
	}
	x.entries[record.ID] = entry{record.Summary(), sequenced || same && old.sequenced}
	x.count(record, +1)
	x.notify(record.ID, record)
}

// unset removes a record unless it is newer than the revision.
func (x *index) unset(id string, revision uint64) {
	if old, known := x.entries[id]; known && old.Revision <= revision {
		delete(x.entries, id)
		x.count(old.Record, -1)
		x.notify(id, nil)
	}
}

// count adds a record to the totals and the queues (+1), or takes it out (-1).
func (x *index) count(record *Record, sign int) {
	x.usage.bytes += int64(sign) * record.bytes()
	switch {
	case record.Damage != "":
		x.usage.unreadable += sign
		if sign < 0 {
			record = nil
		}
		x.damaged(record, x.usage.unreadable)
	case record.Status.Finished():
		x.usage.finished += sign
	default:
		x.usage.unfinished += sign
		if record.Lock != nil && sign > 0 {
			x.queues.add(record)
		} else if record.Lock != nil {
			x.queues.remove(record)
		}
	}
}

// get returns the entry of an id; its Record is nil if there is none.
func (x *index) get(id string) entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.entries[id]
}

// used returns the totals as they will be once the drafts, by id, are stored too.
func (x *index) used(drafts map[string]reservation) usage {
	x.mu.RLock()
	defer x.mu.RUnlock()
	used := x.usage
	for id, draft := range drafts {
		if _, stored := x.entries[id]; !stored {
			used.unfinished++
			used.bytes += draft.bytes
		}
	}
	return used
}

// where returns the readable records that match, in no order. match must not block.
func (x *index) where(match func(*Record) bool) []*Record {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var records []*Record
	for _, each := range x.entries {
		if each.Damage == "" && match(each.Record) {
			records = append(records, each.Record)
		}
	}
	return records
}

// next returns the id of the job directly ahead of record, if any.
func (x *index) next(record *Record) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.queues.next(record)
}

// ahead returns all jobs ahead of a place in a queue, nearest first.
func (x *index) ahead(namespace string, lock Lock, order uint64) []*Record {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var records []*Record
	for _, each := range x.queues.ahead(namespace, lock, order) {
		records = append(records, x.entries[each.id].Record)
	}
	return records
}
