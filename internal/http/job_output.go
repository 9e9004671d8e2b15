package httpapi

import (
	"fmt"
	"io"
	"net/http"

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

	if follow && !job.Status.Finished() || offset > 0 {
		release, err := s.takeSlot(job.Namespace, true)
		if err != nil {
			return err
		}
		defer release()
		ctx, stop := s.whileAllowed(s.Draining, r)
		defer stop()
		stream(ctx, w, r, plainText, func(out io.Writer) error { return s.RunOutput.FollowOutput(ctx, job.ID, int64(offset), out) })
		return nil
	}
	output, err := s.RunOutput.Output(r.Context(), job)
	if err != nil {
		return err
	}
	write(w, http.StatusOK, plainText, output)
	return nil
}
