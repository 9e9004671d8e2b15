package jobs

import (
	"context"
	"fmt"

	"github.com/google/uuid"
)

// Get returns a job's whole record. An unfinished job comes from memory; a
// finished one, or one that this replica has yet to hear of, from the store.
func (s *Service) Get(ctx context.Context, id string) (*Record, error) {
	record, err := s.stored(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.shown(record), nil
}

// stored returns a job's whole record exactly as it is stored.
func (s *Service) stored(ctx context.Context, id string) (*Record, error) {
	record := s.index.get(id).Record
	if record == nil || record.isSummary {
		var err error
		if record, err = s.fetch(ctx, id); err != nil {
			return nil, err
		}
	}
	return record, record.readable()
}

func (r *Record) readable() error {
	if r.Damage != "" {
		return fmt.Errorf("%w: %s", ErrUnreadable, r.Damage)
	}
	return nil
}

// Await returns the job's record once until holds, the job has finished or ctx
// has ended, whichever is first. The end of ctx is not an error.
func (s *Service) Await(ctx context.Context, id string, until func(*Record) bool) (*Record, error) {
	updates, stop := s.index.watch(id)
	defer stop()
	// A read that is under way when the wait ends must still succeed. callerTimeout bounds it.
	readCtx := context.WithoutCancel(ctx)
	record, err := s.Get(readCtx, id)
	for err == nil && !record.Status.Finished() && !until(record) {
		select {
		case <-ctx.Done():
			return s.shown(record), nil
		case next := <-updates:
			if next == nil || next.isSummary || next.Damage != "" || next.Revision < record.Revision {
				record, err = s.Get(readCtx, id)
			} else if next.Revision > record.Revision {
				record = s.shown(next)
			}
		}
	}
	return record, err
}

// fetch reads a record from the store, and updates the index with it.
func (s *Service) fetch(ctx context.Context, id string) (*Record, error) {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return nil, fmt.Errorf("%w: a job's id is a UUID in lower case", ErrNotFound)
	}
	ctx, cancel := context.WithTimeout(ctx, callerTimeout)
	defer cancel()
	record, err := retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) { return s.Store.Get(ctx, id) })
	if err == nil {
		s.index.putFromResponse(false, record)
	}
	return record, err
}

// shown returns a record as readers see it. A queued job names the one ahead of it, or
// shows as running if the leader has started it and has yet to store that. A trimmed job says what it lacks.
func (s *Service) shown(record *Record) *Record {
	if record.Trimmed != nil {
		return record.withTrimNotice()
	}
	if record.Status != Queued {
		return record
	}
	shown := *record
	shown.Progress.WaitingFor = s.index.directlyAhead(record)
	if leader := s.leader.Load(); leader != nil && record.Order <= leader.StartedUpTo && record.WriteID == "" && shown.Progress.WaitingFor == "" {
		shown.Status, shown.Stage, shown.StartedAt = Running, StageApplying, record.CreatedAt
	}
	return &shown
}

// Holder returns the job that is running with a lock, or with one that conflicts with it, or nil.
func (s *Service) Holder(namespace string, lock Lock) *Record {
	for _, first := range s.index.firstInQueues(namespace, lock) {
		if first = s.shown(first); first.Status == Running && first.Damage == "" {
			return first
		}
	}
	return nil
}
