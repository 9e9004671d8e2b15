package jobs

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/retry"
)

// A job may have an output of its own, and so may each of its steps. An output is stored
// beside the record, and goes by the name of its step, which is "" for the job's own.

// outputAttempts is how often in a row the store may refuse an output, while it takes the job's record, before the output is given up.
const outputAttempts = 8

// OutputNote is what a record says of one output. Its JSON is part of the record format.
type OutputNote struct {
	// Output is set once the output has been stored, even if it is empty.
	Output *OutputSize `json:"output,omitempty"`
	// FirstOutputAt is when the output began, if a runner has seen that.
	FirstOutputAt time.Time `json:"first_output_at,omitzero"`
}

// OutputSize gives the bytes of output that are stored, and that were printed.
type OutputSize struct {
	Stored  int   `json:"stored"`
	Printed int64 `json:"printed"`
	// SHA256 is that of all that was printed, in hexadecimal, if it is known.
	SHA256 string `json:"sha256,omitempty"`
}

func (n OutputNote) isStored() bool { return n.Output != nil && n.Output.Stored > 0 }

// OutputOf returns the note on an output. It is empty for a step that the job does not have.
func (r *Record) OutputOf(step string) OutputNote {
	if step == "" {
		return r.OutputNote
	}
	if s := r.Step(step); s != nil {
		return s.OutputNote
	}
	return OutputNote{}
}

func (r *Record) setOutputNote(step string, note OutputNote) {
	if step == "" {
		r.OutputNote = note
		return
	}
	r.Steps = slices.Clone(r.Steps) // Earlier versions of the record share them.
	r.Step(step).OutputNote = note
}

// storedOutputs yields the step and the size of each output that takes up space in the store.
func (r *Record) storedOutputs() iter.Seq2[string, OutputSize] {
	return func(yield func(string, OutputSize) bool) {
		if r.isStored() && !yield("", *r.Output) {
			return
		}
		for _, step := range r.Steps {
			if step.isStored() && !yield(step.Name, *step.Output) {
				return
			}
		}
	}
}

// Output returns an output that a job has stored, which may be none, or ErrOutputDropped.
func (s *Service) Output(ctx context.Context, record *Record, step string) ([]byte, error) {
	note := record.OutputOf(step)
	if record.Trimmed != nil && note.Output != nil && note.Output.Printed > 0 {
		return nil, ErrOutputDropped
	}
	if !note.isStored() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callerTimeout)
	defer cancel()
	output, err := retryWhileUnavailable(ctx, func(ctx context.Context) ([]byte, error) { return s.Store.Output(ctx, record.ID, step) })
	if errors.Is(err, ErrNotFound) {
		return nil, ErrOutputDropped // The record says so only a moment later.
	}
	return output, err
}

// OutputKeeper is an executor's handle on one of its job's outputs.
type OutputKeeper struct {
	job  *Job
	step string
}

// OutputKeeper returns the keeper of the output of a planned step or, for "", of the job's own.
func (j *Job) OutputKeeper(step string) OutputKeeper { return OutputKeeper{j, step} }

// Note returns what the draft says of the output.
func (k OutputKeeper) Note() OutputNote { return k.job.Record().OutputOf(k.step) }

// SetFirstOutputAt notes when the output began, unless that is known.
func (k OutputKeeper) SetFirstOutputAt(at time.Time) {
	k.job.editRecord(func(r *Record) bool {
		note := r.OutputOf(k.step)
		if !note.FirstOutputAt.IsZero() {
			return false
		}
		note.FirstOutputAt = at.UTC()
		r.setOutputNote(k.step, note)
		return true
	})
}

// Save stores the output beside the record, and notes its size in the draft.
// printed and sha256 describe all that was printed, which may be more than output holds. It waits
// out an outage, but returns ErrOutputRefused if only the output is refused, as by a quota.
func (k OutputKeeper) Save(ctx context.Context, output []byte, printed int64, sha256 string) error {
	if len(output) > 0 {
		if err := k.put(ctx, output); err != nil {
			return err
		}
	}
	size := OutputSize{Stored: len(output), Printed: printed, SHA256: sha256}
	k.job.editRecord(func(r *Record) bool {
		note := r.OutputOf(k.step)
		if note.Output != nil && *note.Output == size {
			return false
		}
		note.Output = &size
		r.setOutputNote(k.step, note)
		return true
	})
	return nil
}

func (k OutputKeeper) put(ctx context.Context, output []byte) error {
	var backoff retry.Backoff
	for attempt := 1; ; attempt++ {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := k.job.runner.Store.PutOutput(attemptCtx, k.job.Record(), k.step, output)
		cancel()
		if err == nil {
			return nil
		}
		if attempt == outputAttempts && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", ErrOutputRefused, err)
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
		// A write of the record lasts as long as an outage does, so a whole outage costs one attempt.
		k.job.writer.markDirty()
		if err := k.job.Checkpoint(ctx); err != nil {
			return err
		}
	}
}

// Saved returns what Save has stored, under this leader or an earlier one.
func (k OutputKeeper) Saved(ctx context.Context) ([]byte, error) {
	return k.job.runner.Output(ctx, k.job.Record(), k.step)
}
