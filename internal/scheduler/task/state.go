package task

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

// State is what an operation keeps in the job's record, to resume from: a pointer to a struct
// that embeds Timing. Its JSON is part of the record format.
type State interface{ timing() *Timing }

// Load fills state with what an earlier attempt has stored, and has the task store it from then on.
func (t *Task) Load(state State) error {
	t.state = state
	if stored := t.Work().State; len(stored) > 0 && json.Unmarshal(stored, state) != nil {
		return errors.New("the job's checkpoint cannot be read") // The decoder's own error could quote a secret.
	}
	return nil
}

// SaveSoon has the state stored in the background, within moments.
func (t *Task) SaveSoon() {
	if encoded := spec.Encode(t.state); string(encoded) != "{}" {
		t.SetState(encoded)
	}
}

// Save stores the state before it returns. Until the verdict, it returns retry.ErrStopped
// if the job has been canceled or superseded by then, so that the next write is not made.
func (t *Task) Save(ctx context.Context) error {
	t.SaveSoon()
	if t.Decided() {
		return t.Job().Checkpoint(ctx)
	}
	err := t.CheckpointAndConfirm(ctx)
	if errors.Is(err, jobs.ErrTooLarge) {
		return &judge.Failure{
			Reason: judge.Rejected, Message: "what the job would replace is too large for its record, so it could not be rolled back",
			Hint: "Make the present Deployment's arguments, variables and annotations smaller, or terminate that process type first.",
		}
	}
	t.mayHaveWritten = t.mayHaveWritten || err == nil
	return err
}

// MayHaveWritten reports whether this attempt or an earlier one has got past the Save that comes before its write.
func (t *Task) MayHaveWritten() bool { return t.mayHaveWritten }
