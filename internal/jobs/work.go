package jobs

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Work is how far a job, or one of its steps, has come. Its JSON is part of the record format.
type Work struct {
	Stage    string    `json:"stage"`
	Deadline time.Time `json:"deadline,omitzero"`
	Progress Progress  `json:"progress,omitzero"`
	// Verdict is set once the outcome is certain, while there may still be cleaning up to do. A finished job has none.
	Verdict *Verdict       `json:"verdict,omitempty"`
	Error   *judge.Failure `json:"error,omitempty"`
	Result  Result         `json:"result,omitzero"`
	// State is the executor's checkpoint. It may hold secrets, and is dropped when the job finishes.
	State json.RawMessage `json:"state,omitempty"`
}

func (w Work) equal(other Work) bool {
	return w.Stage == other.Stage && w.Deadline.Equal(other.Deadline) && w.Progress == other.Progress &&
		w.Verdict == other.Verdict && reflect.DeepEqual(w.Result, other.Result) && bytes.Equal(w.State, other.State)
}

// Verdict is an outcome and the stage in which it was decided.
type Verdict struct {
	Status Status `json:"status"`
	Stage  string `json:"stage"`
}

// Progress says how many pods are wanted, ready and going.
type Progress struct {
	Desired     int `json:"desired"`
	Ready       int `json:"ready"`
	Terminating int `json:"terminating"`
	// BlockedBy is a fault that holds the job up, but has not yet lasted long enough to fail it.
	BlockedBy Blocker `json:"blocked_by,omitzero"`
	// WaitingFor is the id of the job ahead. It is worked out on reading.
	WaitingFor string `json:"-"`
}

// Blocker is what holds a job up. The zero value stands for nothing.
type Blocker struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Result is what a job did beyond its status.
type Result struct {
	RolledBack      bool   `json:"rolled_back,omitempty"`
	RollbackError   string `json:"rollback_error,omitempty"`
	ExitCode        *int32 `json:"exit_code,omitempty"`
	OutputTruncated bool   `json:"output_truncated,omitempty"`
}
