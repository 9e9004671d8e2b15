package jobs

import (
	"context"
	"math"
	"slices"
)

// Superseded returns the jobs that a submission would cancel, as of now.
func (s *Service) Superseded(submission Submission) []*Record {
	if !submission.Supersede || submission.Lock == nil {
		return nil
	}
	return s.index.ahead(submission.Namespace, *submission.Lock, math.MaxUint64)
}

// supersedes reports whether the job is still to cancel the jobs ahead of it.
func (r *Record) supersedes() bool {
	return r.Supersede && r.Lock != nil && r.CanceledBy == "" && r.Restored == "" && r.runnable()
}

// maySupersede reports whether the caller of a later job was found to have the rights to cancel one ahead.
func (t *term) maySupersede(later, ahead *Record) bool {
	if ahead.Damage != "" {
		return false
	}
	return !slices.ContainsFunc(t.Executor.RightsToCancel(ahead, later.CreatedBy), func(right string) bool {
		return !slices.Contains(later.Rights, right) && !slices.Contains(later.CallerRights, right)
	})
}

// cancelJobsAhead cancels those that the job's caller may cancel, nearest first.
func (r *runner) cancelJobsAhead(ctx context.Context, job *Job) {
	record := job.Record()
	for _, ahead := range r.index.ahead(record.Namespace, *record.Lock, record.Order) {
		if r.maySupersede(record, ahead) {
			r.supersede(ctx, ahead.ID, record)
		} else if ahead.Damage == "" {
			job.Logf(Warning, "job %s is ahead, and the caller lacks the rights to cancel it; waiting until it has ended", ahead.ID)
		}
	}
}

// stopIfAsked calls r.cancel if the index shows a cancel, or a later job that supersedes
// this one. That job's own runner may not have got to it yet, as under a new leader.
func (r *runner) stopIfAsked(ctx context.Context) {
	record := r.current()
	if record == nil {
		return
	}
	later := r.supersededBy(record)
	if later != nil {
		r.supersede(ctx, record.ID, later)
	}
	r.heedCancel(record)
	if later != nil {
		r.cancel()
	}
}

// supersededBy returns a later job that is to cancel record, or nil.
func (t *term) supersededBy(record *Record) *Record {
	for _, later := range t.index.supersedingBehind(record) {
		if t.maySupersede(later, record) {
			return later
		}
	}
	return nil
}

// supersede cancels a job in the name of a later one.
func (t *term) supersede(ctx context.Context, id string, later *Record) {
	t.markSuperseded(id)
	// The error can be ignored: outages are retried, and any other means that nothing is left to cancel.
	_, _ = retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) {
		return t.askToStop(ctx, id, later.CreatedBy, later.ID)
	})
}

// supersededSignal returns the channel that markSuperseded closes.
func (t *term) supersededSignal(id string) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.superseded[id] == nil {
		t.superseded[id] = make(chan struct{})
	}
	return t.superseded[id]
}

// markSuperseded tells an unfinished job that another is waiting to replace it. Its runner may not have started yet.
func (t *term) markSuperseded(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if record := t.index.get(id).Record; record == nil || !record.runnable() {
		return
	}
	if t.superseded[id] == nil {
		t.superseded[id] = make(chan struct{})
	}
	select {
	case <-t.superseded[id]:
	default:
		close(t.superseded[id])
	}
}
