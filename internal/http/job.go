package httpapi

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func (s *server) getJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toRead)
	if err != nil {
		return err
	}
	freeSlot, err := s.takeSlot(job.Namespace, hold > 0 && !job.Status.Finished())
	if err != nil {
		return err
	}
	defer freeSlot()
	return s.writeJob(w, r, http.StatusOK, job, hold)
}

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	caller := traceOf(r).caller.Name
	job, err := s.jobOf(r, func(job *jobs.Record) []string { return scheduler.RightsToCancel(job, caller) })
	if err != nil {
		return err
	}
	return s.accept(w, r, job.Namespace, hold, func() (*jobs.Record, error) { return s.Jobs.Cancel(r.Context(), job.ID, caller) })
}

// These return the rights that an action on a job takes in its namespace, for jobOf.
func toRead(*jobs.Record) []string       { return []string{listPods} }
func toReadOutput(*jobs.Record) []string { return []string{getPodLogs} }

// jobOf returns the job that r's path names, if the caller has the rights that
// needs returns. A caller who lacks them gets 403, or 404 if it may not list pods
// there either, so that it does not learn that the job exists. A job in a namespace
// that podsvc no longer serves gives 404 too.
func (s *server) jobOf(r *http.Request, needs func(*jobs.Record) []string) (*jobs.Record, error) {
	notFound := refusal{http.StatusNotFound, "there is no such job, or it has expired, or the caller may not list pods in its namespace"}
	job, err := s.Jobs.Get(r.Context(), r.PathValue("id"))
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !s.Namespaces.Serves(job.Namespace) {
		return nil, notFound
	}
	if err != nil {
		return nil, err
	}
	traceOf(r).setJob(job)

	err = s.require(r, job.Namespace, needs(job))
	if errors.Is(err, auth.ErrForbidden) {
		if visible, err := s.allows(r, job.Namespace, listPods); err != nil {
			return nil, err
		} else if !visible {
			return nil, notFound
		}
	}
	if err != nil {
		return nil, err
	}
	return job, nil
}

// redactedJob returns a job without the parts that the caller has no right to read from
// the cluster. After an error it is still safe to send: a part in doubt is left out.
func (s *server) redactedJob(r *http.Request, record *jobs.Record) (job wire.Job, err error) {
	job = wireJob(record)
	if job.Progress.WaitingFor != nil {
		var allowed bool
		allowed, err = s.allows(r, record.Namespace, listPods)
		if !allowed {
			job.Progress.WaitingFor = nil
		}
	}
	return job, cmp.Or(err, s.redactEvidence(r, record.Namespace, job.Error))
}
