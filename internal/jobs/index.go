package jobs

import (
	"maps"
	"math"
	"sync"
)

// index is a replica's in-memory cache of the store. It holds unfinished records
// whole, and summaries of the finished ones. The store's feed (its watch) keeps it
// current. The store's responses to this replica's own calls go in too, so that
// the replica reads its own writes even while the feed lags.
type index struct {
	// onChange is called, with no lock held, when a record has changed or gone.
	onChange func(id string)
	// onDamaged is called, under the lock, when the count of unreadable records
	// changes. record is the newly unreadable one, or nil if the count has fallen.
	onDamaged func(record *Record, count int)
	synced    chan struct{}

	mu       sync.RWMutex
	entries  map[string]entry
	watchers map[string][]chan *Record
	usage    usage
	journal  journal
	// unfinished are the jobs that hold a place in a queue, whether or not their records can be read.
	// superseding are those of them that are to cancel the jobs ahead.
	unfinished, superseding queues
	// feedRevision is the revision up to which the feed has been applied.
	feedRevision uint64
	// feedMoved is closed, and replaced, when feedRevision changes.
	feedMoved chan struct{}
	// tombstones holds, by id, the records that are known to be deleted, until the
	// feed reports the deletion too. Without them, a feed that lags would put an old
	// version of such a record back, and its job would run again.
	tombstones map[string]tombstone
}

// tombstone identifies a deleted record, and its last known version.
type tombstone struct {
	uid      string
	revision uint64
}

type entry struct {
	*Record
	// olderJobsKnown means that every older job is in the index too. That holds for a
	// record from the feed, but not for the response to a create, which may arrive
	// ahead of the feed. A job may start only once it is set, or it could jump the queue.
	olderJobsKnown bool
}

func newIndex(onChange func(string), onDamaged func(*Record, int)) *index {
	return &index{
		onChange: onChange, onDamaged: onDamaged, synced: make(chan struct{}), feedMoved: make(chan struct{}),
		entries: map[string]entry{}, unfinished: queues{}, superseding: queues{}, usage: newUsage(),
		watchers: map[string][]chan *Record{}, tombstones: map[string]tombstone{},
		journal: journal{noted: map[string]statusAndStage{}, grown: make(chan struct{})},
	}
}

// Put implements Feed.
func (x *index) Put(record *Record) {
	x.mu.Lock()
	x.moveFeed(record.Revision)
	x.set(record, true)
	x.journal.note(record)
	x.mu.Unlock()
	x.onChange(record.ID)
}

// Drop implements Feed.
func (x *index) Drop(record *Record) {
	x.mu.Lock()
	x.moveFeed(record.Revision)
	x.unset(record.ID, record.Revision)
	delete(x.journal.noted, record.ID)
	if x.tombstones[record.ID].uid == record.UID {
		delete(x.tombstones, record.ID)
	}
	x.mu.Unlock()
	x.onChange(record.ID)
}

// Replace implements Feed. It keeps only what the index has learned since the list was made.
func (x *index) Replace(records []*Record, revision uint64) {
	touched := make(map[string]bool, len(records))
	x.mu.Lock()
	// After a restore from a backup, all that the index knows is of a history that is gone.
	believeUpTo := revision
	if revision < x.feedRevision {
		believeUpTo = math.MaxUint64
		clear(x.tombstones)
	}
	records = x.markRestored(records, believeUpTo)
	x.moveFeed(revision)
	x.journal.restart(records)
	for _, record := range records {
		if old := x.entries[record.ID].Record; old != nil && (old.Revision > record.Revision || old.UID != record.UID) {
			x.unset(record.ID, believeUpTo)
		}
		x.set(record, true)
		touched[record.ID] = true
	}
	maps.DeleteFunc(x.tombstones, func(id string, dead tombstone) bool { return !touched[id] && dead.revision <= revision })
	for id := range x.entries {
		if !touched[id] {
			x.unset(id, believeUpTo)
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
		x.onChange(id)
	}
}

// putFromResponse adds records that came in response to a call to the store, and not from
// the feed. complete says that they are the whole list of unfinished jobs.
func (x *index) putFromResponse(complete bool, records ...*Record) {
	x.mu.Lock()
	for _, record := range records {
		// If the feed is past this version and lacks the record, it has been deleted since.
		if _, known := x.entries[record.ID]; known || record.Revision > x.feedRevision {
			x.set(record, complete)
		}
	}
	x.mu.Unlock()
	for _, record := range records {
		x.onChange(record.ID)
	}
}

// markDeleted removes a record that the store no longer has, and leaves a tombstone.
func (x *index) markDeleted(record *Record) {
	x.mu.Lock()
	if old, known := x.entries[record.ID]; known && old.UID == record.UID {
		x.tombstones[record.ID] = tombstone{old.UID, old.Revision}
		x.unset(record.ID, old.Revision)
	}
	x.mu.Unlock()
	x.onChange(record.ID)
}

// set adds or replaces a record, unless it is deleted or the index has a newer version.
func (x *index) set(record *Record, olderJobsKnown bool) {
	if dead, found := x.tombstones[record.ID]; found && (dead.uid == record.UID || dead.revision >= record.Revision) {
		return
	}
	old, known := x.entries[record.ID]
	// An idempotency key that is used again after its job has expired gives a new job with the old id.
	same := known && old.UID == record.UID
	if known && old.Revision >= record.Revision {
		if same && !olderJobsKnown && old.Revision == record.Revision && old.Order == record.Order && old.Size == record.Size && old.Restored == record.Restored {
			// A write's response shares most of its memory with the job's draft, which the feed's copy does not.
			x.usage.count(old.Record, -1)
			old.Record = record.Summary()
			x.usage.count(old.Record, +1)
		}
		old.olderJobsKnown = old.olderJobsKnown || same && olderJobsKnown
		x.entries[record.ID] = old
		return
	}
	if same {
		record = record.markIfRestoredSince(old.Record)
	}
	if same && old.Order < record.Order {
		// Until podsvc first updates a record, its order is read from its revision. An
		// edit by someone else raises that, but must not cost the job its place.
		corrected := *record
		corrected.Order = old.Order
		record = &corrected
	}
	if known {
		x.count(old.Record, -1)
	}
	x.entries[record.ID] = entry{record.Summary(), olderJobsKnown || same && old.olderJobsKnown}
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
func (x *index) count(record *Record, sign int64) {
	x.usage.count(record, sign)
	if record.Lock != nil && !record.Status.Finished() {
		x.unfinished.count(record, sign)
	}
	if record.supersedes() {
		x.superseding.count(record, sign)
	}
	if record.Damage != "" && sign > 0 {
		x.onDamaged(record, x.usage.unreadable)
	} else if record.Damage != "" {
		x.onDamaged(nil, x.usage.unreadable)
	}
}

// get returns the entry of an id; its Record is nil if there is none.
func (x *index) get(id string) entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.entries[id]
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
