package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Cancel asks for a job to stop, in the name of by, and returns its record. The
// request is a flag on the record, so any replica can make it, and the job may
// still reach its own verdict first. A finished job gives ErrFinished.
func (s *Service) Cancel(ctx context.Context, id, by string) (*Record, error) {
	return s.askToStop(ctx, id, by, "")
}

// askToStop flags a job, for a caller or, if supersededBy is set, for that caller's later job.
func (s *Service) askToStop(ctx context.Context, id, by, supersededBy string) (*Record, error) {
	superseding := supersededBy != ""
	ctx, cancel := context.WithTimeout(ctx, callerTimeout)
	defer cancel()

	record, err := s.stored(ctx, id)
	for tried := false; err == nil; tried = true {
		// If the response to our update was lost, the update may have ended the job
		// already. That is a success, and not ErrFinished.
		asked := record.CanceledBy != "" && (superseding || !record.OnlySuperseded)
		if asked && (tried || !record.Status.Finished()) {
			return s.shown(record), nil
		}
		if record.Status.Finished() {
			return nil, fmt.Errorf("%w: it %s", ErrFinished, pastTense(record.Status))
		}
		// The flag is stored in this replica's format, and a leader that cannot read that would drop the job half done.
		if err := s.checkLeader(ctx); err != nil {
			return nil, err
		}
		flagged := *record
		flagged.CancelRequest = CancelRequest{
			CanceledBy: cmp.Or(by, "anonymous"), SupersededBy: supersededBy, OnlySuperseded: superseding && len(record.Steps) > 0,
		}
		record, err = retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) { return s.storeCancelRequest(ctx, &flagged) })
	}
	return nil, err
}

// storeCancelRequest stores a record whose CanceledBy has been set. If the stored record has
// changed meanwhile, it writes nothing and returns the newest version.
func (s *Service) storeCancelRequest(ctx context.Context, flagged *Record) (*Record, error) {
	record, err := s.Store.Update(ctx, flagged)
	if errors.Is(err, ErrConflict) {
		if record, err = s.Store.Get(ctx, flagged.ID); err == nil && record.Revision == flagged.Revision {
			err = errSpuriousConflict
		}
	}
	if err != nil {
		return nil, err
	}
	s.index.putFromResponse(false, record)
	return record, record.readable()
}

func pastTense(status Status) string {
	if status == Canceled {
		return "was canceled"
	}
	return string(status)
}
