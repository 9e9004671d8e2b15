package jobs

import (
	"context"
	"errors"
	"math"
	"sync"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/retry"
)

// handover tells the jobs that a new leader must run from those that only seem
// open, because the feed has yet to show that the last leader finished them.
type handover struct {
	// inherited holds the UIDs of the jobs that were unfinished when the term began.
	inherited map[string]bool

	mu sync.Mutex
	// newFrom is the least order that is known to lie inside the term.
	newFrom uint64
}

// takeOver brings the index level with the store's unfinished jobs. It returns
// nil if ctx ends first.
func (s *Service) takeOver(ctx context.Context) *handover {
	var backoff retry.Backoff
	records, err := s.Store.Unfinished(ctx)
	for ; err != nil; records, err = s.Store.Unfinished(ctx) {
		if backoff.Sleep(ctx) != nil {
			return nil
		}
		s.Log.Warn("cannot read the unfinished jobs yet", zap.Error(err))
	}
	s.index.learn(true, records...)
	h := &handover{inherited: make(map[string]bool, len(records)), newFrom: math.MaxUint64}
	for _, record := range records {
		h.inherited[record.UID] = true
	}
	return h
}

// confirm makes sure that the index is right about a job that it shows as open.
// As a rule that takes one live read in a term, for its first new job.
func (t *term) confirm(ctx context.Context, record *Record) error {
	if t.handover.vouchesFor(record) {
		return nil
	}
	live, err := t.fetch(ctx, record.ID)
	if errors.Is(err, ErrNotFound) {
		t.index.forget(record)
		return nil
	}
	if err == nil && live.UID == record.UID && live.open() {
		t.handover.sawNew(record)
	}
	return err
}

func (h *handover) vouchesFor(record *Record) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inherited[record.UID] || record.Order >= h.newFrom
}

// sawNew notes a job that is open and was not inherited, and so began in this term.
func (h *handover) sawNew(record *Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.newFrom = min(h.newFrom, record.Order)
}
