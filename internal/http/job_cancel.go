package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, func(job *jobs.Record) []string { return scheduler.RightsToCancel(job, traceOf(r).caller.Name) })
	if err != nil {
		return err
	}
	freeSlot, err := s.takeSlot(job.Namespace, hold > 0)
	if err != nil {
		return err
	}
	defer freeSlot()
	if job, err = s.Jobs.Cancel(r.Context(), job.ID, traceOf(r).caller.Name); err != nil {
		return err
	}
	return s.writeAccepted(w, r, job, hold)
}
