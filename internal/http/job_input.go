package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/runinput"
)

// lastReadGrace is how long the rest of an input that is not wanted is still read, so that its sender gets to see the answer.
const lastReadGrace = time.Second

func (s *server) sendJobInput(w http.ResponseWriter, r *http.Request) error {
	// Otherwise net/http would wait for the rest of the body before it sends a refusal.
	w.Header().Set("Connection", "close")
	if err := paramsOf(r).err(); err != nil {
		return err
	}
	job, err := s.ownJob(r, "send its input")
	if err != nil {
		return err
	}
	if job.Kind != scheduler.KindRun {
		return fmt.Errorf("%w: only a run takes any, and this is a %s job", runinput.ErrNotWanted, job.Kind)
	}
	freeSlot, err := s.takeSlot(job.Namespace, true)
	if err != nil {
		return err
	}
	defer freeSlot()

	// The run's own timeout bounds its input. That goes on when a sender leaves who has sent it all.
	body := &requestBody{Reader: r.Body, deadline: deadline{set: http.NewResponseController(w).SetReadDeadline}}
	body.deadline.move(time.Time{})
	err = s.RunInput.SendInput(cmp.Or(s.Draining, context.Background()), job.ID, body)
	if body.state.Load() == bodyEnded {
		w.Header().Del("Connection") // kubectl port-forward may drop its whole tunnel if the server closes a connection first.
	} else {
		body.deadline.finalize(time.Now().Add(lastReadGrace))
	}
	switch {
	case err == nil:
		limitWrite(w)
		w.WriteHeader(http.StatusNoContent)
		return nil
	case errors.Is(err, runinput.ErrCutShort):
		return err
	case errors.Is(err, context.Canceled):
		err = refusal{http.StatusServiceUnavailable, "podsvc is shutting down; send the input again"}
	}
	// Closing the body has ended the request's context, though the sender may still be there.
	writeProblem(w, r.WithContext(context.WithoutCancel(r.Context())), err)
	return nil
}

// ownJob returns the job that r's path names, if the caller has started it. That takes no right. act is what others are told that they may not do.
func (s *server) ownJob(r *http.Request, act string) (*jobs.Record, error) {
	t := traceOf(r)
	job, err := s.Jobs.Get(r.Context(), r.PathValue("id"))
	if err == nil && job.CreatedBy == t.caller.Name && s.Namespaces.Serves(job.Namespace) {
		t.setJob(job)
		return job, nil
	}
	if err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return nil, err
	}
	if _, err := s.jobOf(r, toRead); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: only the caller who has started a run may %s", auth.ErrForbidden, act)
}

// requestBody is a body whose Close ends a Read that is waiting. That spoils its connection, so after the body's end it does nothing.
type requestBody struct {
	io.Reader
	deadline deadline
	state    atomic.Int32
}

const bodyOpen, bodyEnded, bodyClosed = 0, 1, 2

func (b *requestBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		b.state.CompareAndSwap(bodyOpen, bodyEnded)
	}
	return n, err
}

func (b *requestBody) Close() error {
	if b.state.CompareAndSwap(bodyOpen, bodyClosed) {
		b.deadline.move(time.Now())
	}
	return nil
}
