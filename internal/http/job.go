package httpapi

import (
	"net/http"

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
