package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
)

// expireInterval is how often the index, not the store, is searched for records to remove.
const expireInterval = 2 * time.Second

// expire removes the finished jobs that Limits no longer allows, until the term ends.
func (t *term) expire() {
	ticker := time.NewTicker(expireInterval)
	defer ticker.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return
		case now := <-ticker.C:
			for _, record := range t.jobsToExpire(now) {
				if err := t.remove(t.ctx, record); err != nil {
					if t.ctx.Err() == nil {
						t.Log.Warn("cannot remove a finished job yet", zap.String("job_id", record.ID), zap.Error(err))
					}
					break
				}
			}
		}
	}
}

// jobsToExpire returns the finished jobs to remove, oldest first. It keeps a tenth
// of Limits.Bytes free, so that a submission seldom has to make room for itself.
func (s *Service) jobsToExpire(now time.Time) []*Record {
	used := s.index.used(nil)
	overLimit := func() bool { return used.finished > s.Limits.Finished || used.bytes > s.Limits.Bytes/10*9 }
	expired := func(r *Record) bool { return now.Sub(r.FinishedAt) >= s.Limits.TTL }

	all := overLimit()
	records := s.finished(func(r *Record) bool { return all || expired(r) })
	for i, record := range records {
		if !expired(record) && !overLimit() {
			return records[:i]
		}
		used.finished--
		used.bytes -= record.bytes()
	}
	return records
}

// finished returns the finished jobs that match, oldest first.
func (s *Service) finished(match func(*Record) bool) []*Record {
	records := s.index.where(func(r *Record) bool { return r.Status.Finished() && match(r) })
	slices.SortFunc(records, func(a, b *Record) int { return a.FinishedAt.Compare(b.FinishedAt) })
	return records
}

func (s *Service) remove(ctx context.Context, record *Record) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	err := s.Store.Delete(ctx, record)
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrConflict) {
		return err
	}
	s.index.markDeleted(record)
	return nil
}
