package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
)

// store is a jobs.Store in memory that keeps every version and removes nothing.
type store struct {
	mu       sync.Mutex
	versions []*jobs.Record
	outputs  map[outputKey][]byte
	changed  signal
}

type outputKey struct{ id, step string }

// put stores a copy that has been through JSON, as a real store's has.
func (s *store) put(record *jobs.Record) (*jobs.Record, error) {
	data, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	stored := &jobs.Record{UID: record.ID, Revision: uint64(len(s.versions) + 1)}
	if err := json.Unmarshal(data, stored); err != nil {
		return nil, err
	}
	stored.Order = cmp.Or(stored.Order, stored.Revision)
	s.versions = append(s.versions, stored)
	s.changed.fire()
	return stored, nil
}

func (s *store) latest(id string) *jobs.Record {
	for _, record := range slices.Backward(s.versions) {
		if record.ID == id {
			return record
		}
	}
	return nil
}

// history returns every stored version of a job, oldest first.
func (s *store) history(id string) []*jobs.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.versions), func(record *jobs.Record) bool { return record.ID != id })
}

func (s *store) Create(_ context.Context, record *jobs.Record) (*jobs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest(record.ID) != nil {
		return nil, jobs.ErrConflict
	}
	accepted := *record
	accepted.StateNamespace, accepted.AcceptedAt = "podsvc-state", time.Now().UTC().Truncate(time.Second)
	return s.put(&accepted)
}

func (s *store) Get(_ context.Context, id string) (*jobs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if record := s.latest(id); record != nil {
		return record, nil
	}
	return nil, jobs.ErrNotFound
}

func (s *store) Update(_ context.Context, record *jobs.Record) (*jobs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest(record.ID).Revision != record.Revision {
		return nil, jobs.ErrConflict
	}
	return s.put(record)
}

func (s *store) Delete(context.Context, *jobs.Record) error { return jobs.ErrUnavailable }

func (s *store) Unfinished(context.Context) ([]*jobs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(s.current(), func(record *jobs.Record) bool { return record.Status.Finished() }), nil
}

func (s *store) current() []*jobs.Record {
	return slices.DeleteFunc(slices.Clone(s.versions), func(record *jobs.Record) bool { return record != s.latest(record.ID) })
}

func (s *store) Follow(ctx context.Context, feed jobs.Feed) {
	s.mu.Lock()
	records, sent := s.current(), len(s.versions)
	s.mu.Unlock()
	feed.Replace(records, uint64(sent))
	for {
		s.mu.Lock()
		news, changed := s.versions[sent:], s.changed.next()
		s.mu.Unlock()
		for _, record := range news {
			feed.Put(record)
		}
		sent += len(news)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (s *store) Input(_ context.Context, record *jobs.Record) ([]byte, error) {
	return record.Input, nil
}

func (s *store) PutOutput(_ context.Context, record *jobs.Record, step string, output []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outputs[outputKey{record.ID, step}] = output
	return nil
}

func (s *store) Output(_ context.Context, id, step string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outputs[outputKey{id, step}], nil
}

func (s *store) DeleteOutput(context.Context, string, string) error { return jobs.ErrUnavailable }

// signal wakes all who wait for a change. Its owner's lock guards it.
type signal struct{ channel chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

func (s *signal) fire() {
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
