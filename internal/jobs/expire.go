package jobs

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
)

const (
	// expireInterval is how often the index, not the store, is searched for records to remove.
	expireInterval = 2 * time.Second
	// parallelRemovals lets the removals keep up with a caller who starts jobs as fast as it can.
	parallelRemovals = 8
)

// The limits for which a finished job can be removed before its TTL is over.
const (
	LimitFinishedJobs = "finished_jobs"
	LimitStoreSize    = "store_size"
)

// expire removes the finished jobs that Limits no longer allows, until the term ends.
func (t *term) expire() {
	ticker := time.NewTicker(expireInterval)
	defer ticker.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return
		case now := <-ticker.C:
			if err := t.expireOnce(now); err != nil && t.ctx.Err() == nil {
				t.Log.Warn("cannot remove a finished job yet", zap.Error(err))
			}
		}
	}
}

func (t *term) expireOnce(now time.Time) error {
	expired := t.index.where(func(r *Record) bool { return r.Status.Finished() && now.Sub(r.FinishedAt) >= t.Limits.TTL })
	if err := t.removeAll(expired, ""); err != nil {
		return err
	}
	if err := t.removeAll(t.overCount(), LimitFinishedJobs); err != nil {
		return err
	}
	return t.removeAll(t.overSize(), LimitStoreSize)
}

// removeAll stops at the first error. limit names the one that the jobs exceed, or is "" if their time is up.
func (t *term) removeAll(records []*Record, limit string) error {
	if limit != "" && len(records) > 0 {
		t.Log.Warn("removing finished jobs before their time, to stay within a limit",
			zap.String("limit", limit), zap.Int("jobs", len(records)), zap.String("first_namespace", records[0].Namespace))
	}
	removals, ctx := errgroup.WithContext(t.ctx)
	removals.SetLimit(parallelRemovals)
	for _, record := range records {
		if ctx.Err() != nil {
			break
		}
		removals.Go(func() error {
			err := t.remove(record)
			if err == nil && limit != "" {
				t.Observer.RemovedEarly(limit)
			}
			return err
		})
	}
	return removals.Wait()
}

func (t *term) remove(record *Record) error {
	ctx, cancel := context.WithTimeout(t.ctx, attemptTimeout)
	defer cancel()
	err := t.Store.Delete(ctx, record)
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrConflict) {
		return err
	}
	t.index.markDeleted(record)
	return nil
}
