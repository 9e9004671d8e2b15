package jobs

import (
	"context"
	"errors"
	"slices"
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

// expire trims and removes the finished jobs that Limits no longer allows, until the term ends.
func (t *term) expire() {
	ticks := time.Tick(expireInterval)
	for {
		select {
		case <-t.ctx.Done():
			return
		case now := <-ticks:
			if err := t.expireOnce(now); err != nil && t.ctx.Err() == nil {
				t.Log.Warn("cannot trim or remove a finished job yet", zap.Error(err))
			}
		}
	}
}

func (t *term) expireOnce(now time.Time) error {
	expired := t.index.where(func(r *Record) bool { return r.Status.Finished() && now.Sub(r.FinishedAt) >= t.Limits.TTL })
	if err := t.forEach(expired, t.remove); err != nil {
		return err
	}
	if err := t.freeSpace(t.overCount(), LimitFinishedJobs); err != nil {
		return err
	}
	return t.freeSpace(t.overSize(), LimitStoreSize)
}

// freeSpace makes the cuts that a limit calls for.
func (t *term) freeSpace(cuts []cut, limit string) error {
	if len(cuts) == 0 {
		return nil
	}
	var toTrim, toRemove []*Record
	goes := map[*Record]bool{}
	for _, each := range cuts {
		if each.removes {
			toRemove, goes[each.record] = append(toRemove, each.record), true
		} else {
			toTrim = append(toTrim, each.record)
		}
	}
	toTrim = slices.DeleteFunc(toTrim, func(record *Record) bool { return goes[record] })
	t.Log.Warn("trimming or removing finished jobs before their time, to stay within a limit", zap.String("limit", limit),
		zap.Int("trimmed", len(toTrim)), zap.Int("removed", len(toRemove)), zap.String("first_namespace", cuts[0].record.Namespace))

	if err := t.forEach(toTrim, t.trim); err != nil {
		return err
	}
	return t.forEach(toRemove, func(record *Record) error {
		err := t.remove(record)
		if err == nil {
			t.Observer.RemovedEarly(limit)
		}
		return err
	})
}

// forEach calls change for several records at a time, and stops at the first error.
func (t *term) forEach(records []*Record, change func(*Record) error) error {
	changes, ctx := errgroup.WithContext(t.ctx)
	changes.SetLimit(parallelRemovals)
	for _, record := range records {
		if ctx.Err() != nil {
			break
		}
		changes.Go(func() error { return change(record) })
	}
	return changes.Wait()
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
