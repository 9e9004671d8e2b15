package httpapi

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func (s *server) getJobOutput(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	follow := params.flag("follow")
	offset, _ := params.count("offset")
	if offset > 0 && !follow {
		params.reject("offset", "needs follow=true")
	}
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toReadOutput)
	if err != nil {
		return err
	}
	if job.Kind != scheduler.KindRun && job.Kind != scheduler.KindRelease {
		return refusal{http.StatusNotFound, fmt.Sprintf("only a run or a release has output, and this is a %s job; read its logs, or its pods'", job.Kind)}
	}

	if runlog.Ended(job) {
		return s.writeEndOfOutput(w, r, job, int64(offset))
	}
	if follow {
		freeSlot, err := s.takeSlot(job.Namespace, true)
		if err != nil {
			return err
		}
		defer freeSlot()
		ctx, stop := s.whileAllowed(s.Draining, r)
		defer stop()
		streamLog(ctx, w, r, true, "", func(out io.Writer) error { return s.RunOutput.FollowOutput(ctx, job.ID, int64(offset), out) })
		return nil
	}
	output, err := s.RunOutput.Output(r.Context(), job)
	if err != nil {
		return err
	}
	write(w, http.StatusOK, plainText, output)
	return nil
}

// writeEndOfOutput answers with the rest of an output that has ended, and with what its reader needs to tell whether it has had all.
func (s *server) writeEndOfOutput(w http.ResponseWriter, r *http.Request, job *jobs.Record, offset int64) error {
	rest, err := s.RunOutput.Rest(r.Context(), job, offset)
	if err != nil {
		return err
	}
	w.Header().Set("Podsvc-Output-Size", "unknown")
	if size, known := runlog.Size(job); known {
		w.Header().Set("Podsvc-Output-Size", strconv.FormatInt(size, 10))
	}
	if job.Output != nil && job.Output.SHA256 != "" {
		w.Header().Set("Podsvc-Output-Sha256", job.Output.SHA256)
	}
	write(w, http.StatusOK, plainText, rest)
	return nil
}
