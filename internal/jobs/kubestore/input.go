package kubestore

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/podsvc/podsvc/internal/jobs"
)

// Every replica keeps all unfinished records in memory, and their inputs may fill the whole store.
// So the records that this package hands out lack a large input, which is read again when it is needed.
const (
	largeInput = 4 << 10
	// recentInputBytes bounds the inputs that are kept to spare that read.
	recentInputBytes = 16 << 20
	// parallelLargeCalls bounds the calls that are under way with a large input, each of which holds several copies.
	parallelLargeCalls = 8
)

// Input implements jobs.Store.
func (s *Store) Input(ctx context.Context, record *jobs.Record) (input []byte, err error) {
	err = s.withInput(ctx, record, func(whole *jobs.Record) error {
		input = whole.Input
		return nil
	})
	return input, err
}

// withInput calls use with the record, and with its input put back if that was left out.
func (s *Store) withInput(ctx context.Context, record *jobs.Record, use func(*jobs.Record) error) error {
	if record.InputSize == 0 {
		return use(record)
	}
	if err := s.largeCalls.Acquire(ctx, record.Namespace, 1); err != nil {
		return fmt.Errorf("%w: %w", jobs.ErrUnavailable, err)
	}
	defer s.largeCalls.Release(record.Namespace, 1)

	whole := *record
	if whole.Input = s.recent.get(record.UID); whole.Input == nil {
		secret, err := s.secrets.Get(ctx, record.ID, metav1.GetOptions{})
		if err != nil {
			return s.storeError("get", err)
		}
		live := decode(secret)
		if live.UID != record.UID || live.Input == nil {
			return jobs.ErrConflict // It has been replaced, has finished or cannot be read.
		}
		whole.Input = live.Input
		s.recent.put(record.UID, live.Input)
	}
	return use(&whole)
}

// withoutLargeInput changes a record that no one else has yet, and returns it.
func (s *Store) withoutLargeInput(record *jobs.Record) *jobs.Record {
	if len(record.Input) <= largeInput {
		record.InputSize = 0
		s.recent.put(record.UID, nil)
		return record
	}
	s.recent.put(record.UID, record.Input)
	record.Input, record.InputSize = nil, len(record.Input)
	return record
}

// recentInputs holds the large inputs that were used last, by their record's UID.
type recentInputs struct {
	mu     sync.Mutex
	inputs *lru.Cache
	bytes  int
}

func newRecentInputs() *recentInputs {
	r := &recentInputs{}
	r.inputs = lru.NewWithEvictionFunc(recentInputBytes/largeInput, func(_ lru.Key, input any) { r.bytes -= len(input.([]byte)) })
	return r
}

func (r *recentInputs) get(uid string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, _ := r.inputs.Get(uid)
	input, _ := found.([]byte)
	return input
}

// put replaces a record's input, or forgets it if input is nil.
func (r *recentInputs) put(uid string, input []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inputs.Remove(uid)
	if input == nil {
		return
	}
	r.inputs.Add(uid, input)
	for r.bytes += len(input); r.bytes > recentInputBytes; {
		r.inputs.RemoveOldest()
	}
}
