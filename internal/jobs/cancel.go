package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
)

// Cancel asks for a job to stop, in the name of by, and returns its record. The
// request is a flag on the record, so any replica can make it, and the job may
// still reach its own verdict first. A finished job gives ErrFinished.
func (s *Service) Cancel(ctx context.Context, id, by string) (*Record, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	record, err := s.Get(ctx, id)
	for tried := false; err == nil; tried = true {
		// After an attempt whose answer was lost, the flag may have ended the job already.
		if record.CanceledBy != "" && (tried || !record.Status.Finished()) {
			return s.placed(record), nil
		}
		if record.Status.Finished() {
			return nil, fmt.Errorf("%w: it %s", ErrFinished, pastTense(record.Status))
		}
		flagged := *record
		flagged.CanceledBy, flagged.Progress.WaitingFor = cmp.Or(by, "anonymous"), ""
		record, err = persist(ctx, func(ctx context.Context) (*Record, error) { return s.flag(ctx, &flagged) })
	}
	return nil, err
}

// flag stores the flagged record or, if that has changed, returns its newest version.
func (s *Service) flag(ctx context.Context, flagged *Record) (*Record, error) {
	record, err := s.Store.Update(ctx, flagged)
	if errors.Is(err, ErrConflict) {
		if record, err = s.Store.Get(ctx, flagged.ID); err == nil && record.Revision == flagged.Revision {
			err = errBusy
		}
	}
	if err != nil {
		return nil, err
	}
	s.index.learn(false, record)
	return record, record.readable()
}

// Superseded returns the jobs that a submission would cancel, as of now.
func (s *Service) Superseded(submission Submission) []*Record {
	if !submission.Supersede || submission.Lock == nil {
		return nil
	}
	return s.index.ahead(submission.Namespace, *submission.Lock, math.MaxUint64)
}

func pastTense(status Status) string {
	if status == Canceled {
		return "was canceled"
	}
	return string(status)
}
