package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

// submit stores a job that the caller has the rights for, or finds the one that an
// earlier request with the same idempotency key made. Every job starts here.
func (s *server) submit(r *http.Request, sub jobs.Submission, key string) (*jobs.Record, error) {
	t := traceOf(r)
	sub.CreatedBy, sub.IdempotencyKey = t.caller.Name, key
	t.attempt.target, t.attempt.version, t.attempt.image = sub.Target, sub.Version, sub.Image
	if err := s.require(r, sub.Namespace, sub.Rights); err != nil {
		return nil, err
	}
	if err := s.requireRightsToSupersede(r, sub); err != nil {
		return nil, err
	}
	if sub.Supersede {
		var err error
		if sub.CallerRights, err = s.rightsAmong(r, sub.Namespace, scheduler.RightsOfQueuedJobs()); err != nil {
			return nil, err
		}
	}
	job, replayed, err := s.Jobs.Submit(r.Context(), sub)
	if err == nil && replayed {
		return s.replay(r, job)
	}
	return job, err
}

// replay returns a job that an earlier request made, if the caller still has its rights.
func (s *server) replay(r *http.Request, job *jobs.Record) (*jobs.Record, error) {
	if err := s.require(r, job.Namespace, job.Rights); err != nil {
		return nil, err
	}
	traceOf(r).attempt.replayed = true
	return job, nil
}

// requireRightsToSupersede refuses a submission that would cancel a job which the caller
// could not cancel itself. Jobs that this replica has yet to hear of are left to the leader,
// which goes by the submission's CallerRights.
func (s *server) requireRightsToSupersede(r *http.Request, sub jobs.Submission) error {
	var rights []string
	for _, job := range s.Jobs.Superseded(sub) {
		rights = append(rights, scheduler.RightsToCancel(job, sub.CreatedBy)...)
	}
	if len(rights) == 0 {
		return nil
	}
	slices.Sort(rights)
	denial := s.require(r, sub.Namespace, slices.Compact(rights))
	if !errors.Is(denial, auth.ErrForbidden) {
		return denial
	}
	if sub.IdempotencyKey != "" {
		// A repeat of an earlier request starts no job and so cancels none. It needs no
		// rights over the jobs that are ahead now.
		if _, err := s.Jobs.Replay(r.Context(), sub.CreatedBy, sub.Namespace, sub.IdempotencyKey); !errors.Is(err, jobs.ErrNotFound) {
			return err
		}
	}
	return fmt.Errorf("%w, which it takes to cancel the jobs ahead; leave supersede out to queue behind them", denial)
}
