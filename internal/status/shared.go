package status

import (
	"context"
	"sync"
	"time"
)

// sharedReadTimeout bounds a live read that only adds evidence to an answer.
const sharedReadTimeout = 3 * time.Second

// sharedReads lets callers who ask the same within a short time share one live read, whatever
// came of it. So a dashboard cannot flood the API server, even one that is failing.
type sharedReads[Key comparable, Value any] struct {
	keepFor time.Duration

	mu    sync.Mutex
	reads map[Key]*sharedRead[Value]
}

type sharedRead[Value any] struct {
	done  chan struct{}
	value Value
}

// get returns the shared value, or the zero value if ctx ends first.
func (s *sharedReads[Key, Value]) get(ctx context.Context, key Key, read func(context.Context) Value) (value Value) {
	s.mu.Lock()
	shared := s.reads[key]
	if shared == nil && ctx.Err() == nil {
		if s.reads == nil {
			s.reads = map[Key]*sharedRead[Value]{}
		}
		shared = &sharedRead[Value]{done: make(chan struct{})}
		s.reads[key] = shared
		// The read goes on even if its first caller leaves.
		go s.fill(context.WithoutCancel(ctx), key, shared, read)
	}
	s.mu.Unlock()
	if shared == nil {
		return value
	}
	select {
	case <-shared.done:
		return shared.value
	case <-ctx.Done():
		return value
	}
}

func (s *sharedReads[Key, Value]) fill(ctx context.Context, key Key, shared *sharedRead[Value], read func(context.Context) Value) {
	ctx, cancel := context.WithTimeout(ctx, sharedReadTimeout)
	defer cancel()
	shared.value = read(ctx)
	close(shared.done)
	time.AfterFunc(s.keepFor, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.reads, key)
	})
}
