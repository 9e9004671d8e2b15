package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/retry"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNotFound    = errors.New("no such job")
	ErrUnavailable = errors.New("the Kubernetes API server is unavailable")
	ErrFull        = errors.New("too many jobs")
	ErrKeyReused   = errors.New("this Idempotency-Key was used for another request")
	ErrFinished    = errors.New("the job has already finished")
	ErrUnreadable  = errors.New("the job's record cannot be read")
	// ErrOldLeader refuses a job or a cancel during an upgrade, while the leader cannot read this Format.
	ErrOldLeader = errors.New("the replica that runs the jobs is too old for this request")
	// ErrOutputRefused means that the store takes a job's record, but not its output.
	ErrOutputRefused = errors.New("the output cannot be stored")
	// ErrOutputDropped means that a job had stored output, and that the store no longer has it.
	ErrOutputDropped = errors.New("the output is no longer stored")
	// ErrTooLarge is a Store's answer to a record that it could never hold, because of its checkpoint.
	ErrTooLarge = errors.New("the job's record would be too large")
	// ErrConflict is a Store's answer to creating a record that exists, and to
	// changing one that has changed since it was read.
	ErrConflict = errors.New("the job's record has changed")
)

// errSpuriousConflict is a conflict on a record that has not changed, which the API server's
// admission control can answer under contention. It wraps ErrUnavailable, so that
// the write is retried after a pause.
var errSpuriousConflict = fmt.Errorf("%w: it answers with a conflict, though the record has not changed", ErrUnavailable)

// Store keeps records durably, for all replicas. Its methods make one attempt;
// after ErrUnavailable, a write may or may not have taken effect.
type Store interface {
	Create(ctx context.Context, record *Record) (*Record, error)
	// Get reads the newest version. A record that cannot be decoded comes back with Damage set.
	Get(ctx context.Context, id string) (*Record, error)
	// Update replaces the version that record.Revision names.
	Update(ctx context.Context, record *Record) (*Record, error)
	// Delete removes the record with this UID, and its outputs.
	Delete(ctx context.Context, record *Record) error
	// Unfinished lists the unfinished records as of now.
	Unfinished(ctx context.Context) ([]*Record, error)
	// Follow feeds every change, in the order of the revisions, until ctx ends.
	Follow(ctx context.Context, feed Feed)

	// Input reads the input that the store has left out of a record.
	Input(ctx context.Context, record *Record) ([]byte, error)

	// These keep the output of one of a job's steps or, for "", the job's own.
	PutOutput(ctx context.Context, record *Record, step string, output []byte) error
	Output(ctx context.Context, id, step string) ([]byte, error)
	DeleteOutput(ctx context.Context, id, step string) error
}

// Feed receives a Store's changes.
type Feed interface {
	// Replace gives all records as of a revision. Finished ones may be summaries.
	// The revision is below an earlier one only after the store has been restored from a backup.
	Replace(records []*Record, revision uint64)
	Put(record *Record)
	Drop(record *Record)
}

// attemptTimeout bounds one call to the store, so that a dead connection is not waited on.
const attemptTimeout = 20 * time.Second

// retryWhileUnavailable calls attempt, with backoff, for as long as it fails with ErrUnavailable.
// If ctx ends first, it returns the last attempt's error.
func retryWhileUnavailable[T any](ctx context.Context, attempt func(context.Context) (T, error)) (T, error) {
	var backoff retry.Backoff
	for {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		value, err := attempt(attemptCtx)
		cancel()
		if !errors.Is(err, ErrUnavailable) || backoff.Sleep(ctx) != nil {
			return value, err
		}
	}
}
