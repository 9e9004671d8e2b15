package jobs

import (
	"context"
	"fmt"

	"github.com/podsvc/podsvc/internal/retry"
)

// outputAttempts is how often in a row the store may refuse an output, while it takes the job's record, before the output is given up.
const outputAttempts = 8

// SaveOutput stores the job's output beside the record, and notes its size in the draft.
// printed and sha256 describe all that the job printed, which may be more than output holds. It waits
// out an outage, but returns ErrOutputRefused if only the output is refused, as by a quota.
func (j *Job) SaveOutput(ctx context.Context, output []byte, printed int64, sha256 string) error {
	if len(output) > 0 {
		if err := j.putOutput(ctx, output); err != nil {
			return err
		}
	}
	size := OutputSize{Stored: len(output), Printed: printed, SHA256: sha256}
	j.editRecord(func(r *Record) bool {
		changed := r.Output == nil || *r.Output != size
		r.Output = &size
		return changed
	})
	return nil
}

func (j *Job) putOutput(ctx context.Context, output []byte) error {
	var backoff retry.Backoff
	for attempt := 1; ; attempt++ {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := j.runner.Store.PutOutput(attemptCtx, j.Record(), output)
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
		j.writer.markDirty()
		if err := j.Checkpoint(ctx); err != nil {
			return err
		}
	}
}

// SavedOutput returns what SaveOutput has stored, under this leader or an earlier one.
func (j *Job) SavedOutput(ctx context.Context) ([]byte, error) {
	return j.runner.Output(ctx, j.Record())
}
