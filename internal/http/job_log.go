package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func (s *server) getJobLog(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	after, _ := params.count("after")
	follow, events := params.flag("follow"), acceptsEvents(r)
	if id := r.Header.Get("Last-Event-ID"); events && id != "" {
		var err error
		if after, err = strconv.Atoi(id); err != nil || after < 0 {
			params.reject("Last-Event-ID", "must be the id of an earlier event")
		}
	}
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toRead)
	if err != nil {
		return err
	}
	if events {
		return s.streamJobLog(w, r, job, after, eventFormat{})
	}
	if follow {
		return s.streamJobLog(w, r, job, after, plainFormat{})
	}
	// Next never falls below after, even if this replica is behind the one that gave it.
	log := wire.JobLog{
		Items:   []wire.LogLine{},
		Next:    after,
		Done:    job.Status.Finished(),
		Waiting: orNull(scheduler.WaitingLine(job, time.Now())),
	}
	for _, line := range job.Log {
		if line.Seq > after {
			log.Items, log.Next = append(log.Items, wireLine(line)), line.Seq
		}
	}
	suggestPoll(w, job)
	return writeJSON(w, http.StatusOK, log)
}
