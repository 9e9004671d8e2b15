package jobs

import (
	"context"
	"errors"
	"math"
	"sync"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/retry"
)

// handover is what a new leader knows about which jobs are really unfinished. Its
// feed may lag, and so show a job as unfinished that the last leader has finished.
// Such a job must not run again.
type handover struct {
	// inherited holds the UIDs of the jobs that were unfinished when the term began.
	inherited map[string]bool

	mu sync.Mutex
	// firstNewOrder is the lowest Order of a job that is known to have been submitted
	// during this term. No earlier leader can have finished it, or any later job.
	firstNewOrder uint64
}

// takeOver lists the store's unfinished jobs, and adds them to the index. It returns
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
	s.index.putFromResponse(true, records...)
	h := &handover{inherited: make(map[string]bool, len(records)), firstNewOrder: math.MaxUint64}
	for _, record := range records {
		h.inherited[record.UID] = true
	}
	return h
}

// confirmUnfinished corrects the index if it wrongly shows a job as unfinished. That takes
// a read from the store, but as a rule only for the first new job of a term.
func (t *term) confirmUnfinished(ctx context.Context, record *Record) error {
	if t.handover.knownUnfinished(record) {
		return nil
	}
	live, err := t.fetch(ctx, record.ID)
	if errors.Is(err, ErrNotFound) {
		t.index.markDeleted(record)
		return nil
	}
	if err == nil && live.UID == record.UID && live.runnable() {
		t.handover.noteNewJob(record)
	}
	return err
}

// knownUnfinished reports whether it is certain that no earlier leader has finished the job.
func (h *handover) knownUnfinished(record *Record) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inherited[record.UID] || record.Order >= h.firstNewOrder
}

// noteNewJob notes a job that is unfinished but was not inherited, and so was submitted in this term.
func (h *handover) noteNewJob(record *Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.firstNewOrder = min(h.firstNewOrder, record.Order)
}
