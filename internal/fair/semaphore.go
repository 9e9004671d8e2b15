package fair

import (
	"context"
	"slices"
	"sync"
)

// Semaphore hands out amounts of something by the rule of Holdings.Admits. It is safe for concurrent use.
type Semaphore struct {
	limit int64

	mu      sync.Mutex
	held    Holdings
	waiting []*request
}

type request struct {
	namespace string
	amount    int64
	granted   chan struct{}
}

// NewSemaphore returns a semaphore with a limit above zero.
func NewSemaphore(limit int64) *Semaphore { return &Semaphore{limit: limit} }

// TryAcquire takes an amount for a namespace if the limit allows it, and reports whether it did.
func (s *Semaphore) TryAcquire(namespace string, amount int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.take(namespace, amount)
}

// Force takes an amount even beyond the limit, for something that is in use already.
func (s *Semaphore) Force(namespace string, amount int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held.Add(namespace, amount)
}

// Acquire waits until it has taken an amount, or until ctx ends. Those who wait are served
// in the order in which they came, except that none waits behind one whose amount does not fit.
func (s *Semaphore) Acquire(ctx context.Context, namespace string, amount int64) error {
	s.mu.Lock()
	if s.take(namespace, amount) {
		s.mu.Unlock()
		return nil
	}
	own := &request{namespace, amount, make(chan struct{})}
	s.waiting = append(s.waiting, own)
	s.mu.Unlock()

	select {
	case <-own.granted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.waiting, own)
	if at < 0 {
		return nil // It was granted at the same moment.
	}
	s.waiting = slices.Delete(s.waiting, at, at+1)
	return ctx.Err()
}

// Release gives back an amount that the namespace has taken.
func (s *Semaphore) Release(namespace string, amount int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held.Add(namespace, -amount)
	s.waiting = slices.DeleteFunc(s.waiting, func(r *request) bool {
		granted := s.take(r.namespace, r.amount)
		if granted {
			close(r.granted)
		}
		return granted
	})
}

// take lets even an amount above the limit have its turn, once nothing else is held.
func (s *Semaphore) take(namespace string, amount int64) bool {
	if s.held.Total() > 0 && !s.held.Admits(namespace, amount, s.limit) {
		return false
	}
	s.held.Add(namespace, amount)
	return true
}

// Share is what one holder has of a semaphore, in an amount that grows and shrinks. It is not safe for concurrent use.
type Share struct {
	of        *Semaphore
	namespace string
	held      int
}

// NewShare returns a share that holds nothing yet. End it with ShrinkTo(0).
func (s *Semaphore) NewShare(namespace string) *Share { return &Share{of: s, namespace: namespace} }

// GrowTo takes one after another until the share holds an amount, and reports whether the limit allowed that.
func (s *Share) GrowTo(amount int) bool {
	for s.held < amount && s.of.TryAcquire(s.namespace, 1) {
		s.held++
	}
	return s.held >= amount
}

// ShrinkTo gives back what the share holds beyond an amount.
func (s *Share) ShrinkTo(amount int) {
	if s.held > amount {
		s.of.Release(s.namespace, int64(s.held-amount))
		s.held = amount
	}
}
