package httpapi

import "net/http"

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
