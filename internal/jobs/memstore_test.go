package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// memory is what all replicas' stores share. Like the API server it keeps
// encoded records, numbers its changes and has a history to follow.
type memory struct {
	mu       sync.Mutex
	revision uint64
	rows     map[string]row
	// outputs holds each job's outputs by step.
	outputs map[string]map[string][]byte
	history []change
	// claimedInputSize, if set, makes each record look like one whose large input the store has left out.
	claimedInputSize int
	// moved is closed, and replaced, whenever a feed may have more to do.
	moved chan struct{}
}

type row struct {
	id, uid           string
	revision          uint64
	data              []byte
	format, inputSize int
}

type change struct {
	row
	dropped bool
}

func newMemory() *memory {
	return &memory{rows: map[string]row{}, outputs: map[string]map[string][]byte{}, moved: make(chan struct{})}
}

func (r row) decode() *Record {
	record := &Record{}
	record.InputSize = r.inputSize
	if json.Unmarshal(r.data, record) != nil {
		record = &Record{ID: r.id, Damage: "it is not JSON"}
	} else if r.format > Format {
		record = &Record{ID: r.id, Damage: "it is too new", Namespace: record.Namespace, Status: record.Status, Lock: record.Lock, Order: record.Order}
	}
	record.UID, record.Revision, record.Size = r.uid, r.revision, len(r.data)
	record.Order = cmp.Or(record.Order, r.revision)
	if record.StateNamespace != "" {
		record.Restored = "it comes from " + record.StateNamespace
	}
	return record
}

func encoded(record *Record) []byte {
	data, err := json.Marshal(record)
	if err != nil {
		panic(err)
	}
	return data
}

func (m *memory) wakeFeeds() {
	close(m.moved)
	m.moved = make(chan struct{})
}

func (m *memory) put(id string, data []byte, format int) *Record {
	m.revision++
	m.rows[id] = row{id, cmp.Or(m.rows[id].uid, fmt.Sprint("uid-", m.revision)), m.revision, data, format, m.claimedInputSize}
	m.history = append(m.history, change{row: m.rows[id]})
	m.wakeFeeds()
	return m.rows[id].decode()
}

func (m *memory) drop(id string) {
	m.revision++
	last := m.rows[id]
	last.revision = m.revision
	delete(m.rows, id)
	delete(m.outputs, id)
	m.history = append(m.history, change{last, true})
	m.wakeFeeds()
}

// overwrite and erase are an operator's doings. overwrite returns what was there.
func (m *memory) overwrite(id string, data []byte) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.rows[id].data
	m.put(id, data, Format)
	return old
}

// makeNewer gives a record a format that podsvc does not know, and returns its data.
func (m *memory) makeNewer(id string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(id, m.rows[id].data, Format+1)
	return m.rows[id].data
}

// backUp returns a function that puts the store back to its present state, raises its revision, and has a replica list it again.
func (m *memory) backUp() (restore func(replica *memStore, raiseBy int)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	revision, rows := m.revision, maps.Clone(m.rows)
	return func(replica *memStore, raiseBy int) {
		replica.set(func() {
			m.rows, m.history = rows, append(m.history[:revision], make([]change, raiseBy)...)
			m.revision, replica.relist = uint64(len(m.history)), true
		})
	}
}

func (m *memory) erase(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drop(id)
}

// read returns the stored record, or nil.
func (m *memory) read(id string) *Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored, ok := m.rows[id]; ok {
		return stored.decode()
	}
	return nil
}

func (m *memory) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.rows)
}

// fault is what goes wrong with one call.
type fault int

const (
	noFault       fault = iota
	outage              // the call has no effect
	lostAnswer          // the call has its effect, and fails
	falseConflict       // the call conflicts though nothing has changed
	slowAnswer          // the call has its effect, and answers two seconds later
)

// memStore is one replica's Store.
type memStore struct {
	*memory
	// These are guarded by memory.mu.
	calls  map[string][]time.Time
	faults func(verb string) fault
	// upTo is the last revision that the feed may deliver.
	upTo   uint64
	relist bool
}

func newMemStore(m *memory) *memStore {
	return &memStore{memory: m, calls: map[string][]time.Time{}, upTo: math.MaxUint64}
}

func (s *memStore) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.wakeFeeds()
}

func (s *memStore) lag()                      { s.set(func() { s.upTo = s.revision }) }
func (s *memStore) feedUpTo(revision uint64)  { s.set(func() { s.upTo = revision }) }
func (s *memStore) catchUp()                  { s.feedUpTo(math.MaxUint64) }
func (s *memStore) catchUpByList()            { s.set(func() { s.upTo, s.relist = math.MaxUint64, true }) }
func (s *memStore) fail(f func(string) fault) { s.set(func() { s.faults = f }) }

func always(f fault) func(string) fault { return func(string) fault { return f } }

// first lets the first n calls with a verb fail. The test fails if no such call
// comes, since it has then passed without its fault.
func (w *world) first(n int64, verb string, f fault) func(string) fault {
	var calls atomic.Int64
	w.Cleanup(func() {
		if calls.Load() == 0 {
			w.Errorf("no %q call came, so its fault was never injected", verb)
		}
	})
	return func(called string) fault {
		if called != verb || calls.Add(1) > n {
			return noFault
		}
		return f
	}
}

// made returns the times of the calls with these verbs or, given none, of all.
func (s *memStore) made(verbs ...string) []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	var times []time.Time
	for verb, calls := range s.calls {
		if len(verbs) == 0 || slices.Contains(verbs, verb) {
			times = append(times, calls...)
		}
	}
	return times
}

func call[T any](ctx context.Context, s *memStore, verb string, do func() (T, error)) (value T, err error) {
	var none T
	if ctx.Err() != nil {
		return none, fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
	f := noFault
	s.mu.Lock()
	s.calls[verb] = append(s.calls[verb], time.Now())
	if s.faults != nil {
		f = s.faults(verb)
	}
	if f != outage && f != falseConflict {
		value, err = do()
	}
	s.mu.Unlock()

	switch f {
	case outage, lostAnswer:
		return none, ErrUnavailable
	case falseConflict:
		return none, ErrConflict
	case slowAnswer:
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
			return none, ErrUnavailable
		}
	}
	return value, err
}

func (s *memStore) Create(ctx context.Context, record *Record) (*Record, error) {
	return call(ctx, s, "create", func() (*Record, error) {
		if _, exists := s.rows[record.ID]; exists {
			return nil, ErrConflict
		}
		accepted := *record
		accepted.AcceptedAt = timestamp()
		return s.put(record.ID, encoded(&accepted), Format), nil
	})
}

func (s *memStore) Get(ctx context.Context, id string) (*Record, error) {
	return call(ctx, s, "get", func() (*Record, error) {
		if stored, ok := s.rows[id]; ok {
			return stored.decode(), nil
		}
		return nil, ErrNotFound
	})
}

func (s *memStore) Update(ctx context.Context, record *Record) (*Record, error) {
	return call(ctx, s, "update", func() (*Record, error) {
		if old, ok := s.rows[record.ID]; !ok {
			return nil, ErrNotFound
		} else if old.revision != record.Revision {
			return nil, ErrConflict
		}
		// As in kubestore, the answer is the caller's record, with the fields that are not stored.
		answer, stored := *record, s.put(record.ID, encoded(record), Format)
		answer.Revision, answer.Size = stored.Revision, stored.Size
		return &answer, nil
	})
}

func (s *memStore) Delete(ctx context.Context, record *Record) error {
	_, err := call(ctx, s, "delete", func() (any, error) {
		if old, ok := s.rows[record.ID]; !ok {
			return nil, ErrNotFound
		} else if old.uid != record.UID {
			return nil, ErrConflict
		}
		s.drop(record.ID)
		return nil, nil
	})
	return err
}

func (s *memStore) all() []*Record {
	var records []*Record
	for _, stored := range s.rows {
		records = append(records, stored.decode().Summary())
	}
	return records
}

func (s *memStore) Unfinished(ctx context.Context) ([]*Record, error) {
	return call(ctx, s, "list", func() ([]*Record, error) {
		return slices.DeleteFunc(s.all(), func(r *Record) bool { return r.Status.Finished() }), nil
	})
}

func (s *memStore) Follow(ctx context.Context, feed Feed) {
	s.set(func() { s.relist = true })
	for feedRevision := uint64(0); ctx.Err() == nil; {
		s.mu.Lock()
		moved := s.moved
		switch {
		case s.relist:
			records := s.all()
			s.relist, feedRevision = false, s.revision
			s.mu.Unlock()
			feed.Replace(records, feedRevision)
		case feedRevision < min(s.revision, s.upTo):
			next := s.history[feedRevision]
			feedRevision++
			s.mu.Unlock()
			if next.dropped {
				feed.Drop(next.decode())
			} else {
				feed.Put(next.decode())
			}
		default:
			s.mu.Unlock()
			select {
			case <-moved:
			case <-ctx.Done():
			}
		}
	}
}

func (s *memStore) Input(ctx context.Context, record *Record) ([]byte, error) {
	return call(ctx, s, "get input", func() ([]byte, error) { return record.Input, nil })
}

func (s *memStore) PutOutput(ctx context.Context, record *Record, step string, output []byte) error {
	_, err := call(ctx, s, "put output", func() (any, error) {
		if s.outputs[record.ID] == nil {
			s.outputs[record.ID] = map[string][]byte{}
		}
		s.outputs[record.ID][step] = slices.Clone(output)
		return nil, nil
	})
	return err
}

func (s *memStore) Output(ctx context.Context, id, step string) ([]byte, error) {
	return call(ctx, s, "get output", func() ([]byte, error) {
		if output, stored := s.outputs[id][step]; stored {
			return output, nil
		}
		return nil, ErrNotFound
	})
}

func (s *memStore) DeleteOutput(ctx context.Context, id, step string) error {
	_, err := call(ctx, s, "delete output", func() (any, error) {
		if _, stored := s.outputs[id][step]; !stored {
			return nil, ErrNotFound
		}
		delete(s.outputs[id], step)
		return nil, nil
	})
	return err
}
