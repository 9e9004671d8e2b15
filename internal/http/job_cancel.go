package httpapi

import "net/http"

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toCancel)
	if err != nil {
		return err
	}
	release, err := s.slots.take(hold > 0)
	if err != nil {
		return err
	}
	defer release()
	if job, err = s.Jobs.Cancel(r.Context(), job.ID, traceOf(r).caller.Name); err != nil {
		return err
	}
	return s.writeAccepted(w, r, job, hold)
}
