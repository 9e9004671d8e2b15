package jobs

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// callerTimeout is how long a call on behalf of an API client waits for the store.
const callerTimeout = 5 * time.Second

// Submission is a request for a job. Its fields are those of Record.
type Submission struct {
	Kind, Namespace, Target, Version, Image string

	Command  []string
	Replicas *int32
	Meta     map[string]string

	Lock                 *Lock
	Supersede            bool
	Rights, CallerRights []string
	Steps                []Step
	Input                json.RawMessage

	// MayNeed are further rights that the job may turn out to take. Whoever submits it adds those that the caller has to CallerRights.
	MayNeed []string

	// Urgent is for a job that ends an incident, and whose Input is small. Each kind
	// of such jobs has a reserve, in which it is accepted though the store is full.
	Urgent bool

	CreatedBy string
	// IdempotencyKey, if set, makes a repeat by the same caller in the same
	// namespace return the first job.
	IdempotencyKey string
	// Fingerprinted is what a repeat must have in common with the first submission, beside its Kind. It is Input
	// if it is nil. Set it to leave out a part of Input that the same request did not have under an earlier podsvc.
	Fingerprinted json.RawMessage
}

// Submit stores a job and returns its record; replayed says that an earlier
// submission with the same key had stored it. After ErrUnavailable the job may
// exist all the same, which is what idempotency keys are for.
func (s *Service) Submit(ctx context.Context, submission Submission) (record *Record, replayed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callerTimeout)
	defer cancel()

	draft, err := submission.record()
	if err != nil {
		return nil, false, err
	}
	if s.index.get(draft.ID).Record != nil {
		if record, err = s.replay(ctx, draft); !errors.Is(err, ErrNotFound) {
			return record, err == nil, err
		}
	}

	var free func()
	if err = s.checkLeader(ctx); err == nil {
		free, err = s.admit(draft, submission.Urgent)
	}
	if err != nil && submission.IdempotencyKey != "" {
		// A repeat starts nothing, and this replica may not have heard of the first job yet.
		if record, err := s.replay(ctx, draft); !errors.Is(err, ErrNotFound) {
			return record, err == nil, err
		}
	}
	if err != nil {
		return nil, false, err
	}
	defer free()

	record, err = retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) { return s.Store.Create(ctx, draft) })
	if errors.Is(err, ErrConflict) {
		// The record exists: either an earlier request with this key stored it, or an
		// attempt of our own did, and its response was lost.
		if record, err = s.replay(ctx, draft); errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("%w: the earlier job with this key expired just now; send the request again", ErrUnavailable)
		}
		return record, err == nil && !record.CreatedAt.Equal(draft.CreatedAt), err
	}
	if err != nil {
		return nil, false, err
	}
	s.index.putFromResponse(false, record)
	return s.shown(record), false, nil
}

// Replay returns the job that the caller's earlier submission with this key
// made in the namespace, or ErrNotFound.
func (s *Service) Replay(ctx context.Context, caller, namespace, key string) (*Record, error) {
	return s.Get(ctx, keyedID(caller, namespace, key))
}

func (s *Service) replay(ctx context.Context, draft *Record) (*Record, error) {
	record, err := s.Get(ctx, draft.ID)
	if err == nil && record.Fingerprint != draft.Fingerprint {
		return nil, fmt.Errorf("%w, which became job %s", ErrKeyReused, record.ID)
	}
	return record, err
}

func (s Submission) record() (*Record, error) {
	now := timestamp()
	record := &Record{
		Kind: s.Kind, Namespace: s.Namespace, Target: s.Target, Version: s.Version, Image: s.Image, Command: s.Command, Replicas: s.Replicas, Meta: s.Meta,
		Status: Queued, Work: Work{Stage: StageQueued}, StageSince: now, CreatedBy: s.CreatedBy, CreatedAt: now,
		Lock: s.Lock, Supersede: s.Supersede, Rights: s.Rights, CallerRights: s.CallerRights, Steps: s.Steps, Input: s.Input,
	}
	if s.IdempotencyKey == "" {
		id, err := uuid.NewV7()
		record.ID = id.String()
		return record, err
	}
	record.ID = keyedID(s.CreatedBy, s.Namespace, s.IdempotencyKey)
	record.Fingerprint = s.fingerprint()
	return record, nil
}

// fingerprint stays in the record after the input is dropped. It is an HMAC under the idempotency key, which
// is never stored, so someone who reads the record cannot use it to test guesses at the secrets in the input.
// Stored fingerprints must keep matching, so how it is made is part of every format.
func (s Submission) fingerprint() string {
	request := s.Fingerprinted
	if request == nil {
		request = s.Input
	}
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, request)
	mac := hmac.New(sha256.New, []byte(s.IdempotencyKey))
	mac.Write([]byte(s.Kind))
	mac.Write(escaped.Bytes())
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// keyedID derives a job's id, so that the store itself refuses a second job for a key.
func keyedID(caller, namespace, key string) string {
	return uuid.NewHash(sha256.New(), uuid.Nil, fmt.Appendf(nil, "%q%q%q", caller, namespace, key), 8).String()
}

// timestamp is the present, as it will read when it comes back from the store.
func timestamp() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
