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
	step := params.text("step")
	if step != "" && step != runlog.CommandStep && step != runlog.VerifyStep {
		params.reject("step", "must be %s or %s, since no other step has output", runlog.CommandStep, runlog.VerifyStep)
	}
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toReadOutput)
	if err != nil {
		return err
	}
	if step, err = commandOf(job, step); err != nil {
		return err
	}

	if runlog.Ended(job, step) {
		return s.writeEndOfOutput(w, r, job, step, int64(offset))
	}
	if follow {
		freeSlot, err := s.takeSlot(job.Namespace, true)
		if err != nil {
			return err
		}
		defer freeSlot()
		ctx, stop := s.whileAllowed(s.Draining, r)
		defer stop()
		streamLog(ctx, w, r, true, "", func(out io.Writer) error { return s.RunOutput.FollowOutput(ctx, job.ID, step, int64(offset), out) })
		return nil
	}
	output, err := s.RunOutput.Output(r.Context(), job, step)
	if err != nil {
		return err
	}
	write(w, http.StatusOK, plainText, output)
	return nil
}

// commandOf returns the step whose output a caller gets, who has asked for this one or for none. A run has no steps.
func commandOf(job *jobs.Record, asked string) (step string, err error) {
	switch {
	case job.Kind == scheduler.KindConfig && asked == runlog.VerifyStep && job.Step(asked) != nil:
		return asked, nil
	case job.Kind != scheduler.KindRun && job.Kind != scheduler.KindRelease:
		return "", refusal{http.StatusNotFound, fmt.Sprintf("only a run or a release has output, and this is a %s job; read its logs, or its pods'", job.Kind)}
	case asked != "" && job.Step(asked) == nil:
		return "", refusal{http.StatusNotFound, fmt.Sprintf("this %s has no step %s; only a release whose request has that field does", job.Kind, asked)}
	case asked == "" && job.Kind == scheduler.KindRelease:
		return runlog.CommandStep, nil
	default:
		return asked, nil
	}
}

// writeEndOfOutput answers with the rest of an output that has ended, and with what its reader needs to tell whether it has had all.
func (s *server) writeEndOfOutput(w http.ResponseWriter, r *http.Request, job *jobs.Record, step string, offset int64) error {
	rest, err := s.RunOutput.Rest(r.Context(), job, step, offset)
	if err != nil {
		return err
	}
	w.Header().Set("Podsvc-Output-Size", "unknown")
	if size, known := runlog.Size(job, step); known {
		w.Header().Set("Podsvc-Output-Size", strconv.FormatInt(size, 10))
	}
	if digest := runlog.SHA256(job, step); digest != "" {
		w.Header().Set("Podsvc-Output-Sha256", digest)
	}
	write(w, http.StatusOK, plainText, rest)
	return nil
}
