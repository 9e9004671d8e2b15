package httpapi

import (
	"net/http"
	"time"

	"github.com/podsvc/podsvc/internal/http/wire"
)

func (s *server) getJobLog(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	after, _ := params.count("after")
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r)
	if err != nil {
		return err
	}
	// Next never falls below after, even if this replica is behind the one that gave it.
	log := wire.JobLog{
		Items:   []wire.LogLine{},
		Next:    after,
		Done:    job.Status.Finished(),
		Waiting: orNull(job.Waiting(time.Now())),
	}
	for _, line := range job.Log {
		if line.Seq > after {
			log.Items, log.Next = append(log.Items, wireLine(line)), line.Seq
		}
	}
	suggestPoll(w, job)
	return writeJSON(w, http.StatusOK, log)
}
