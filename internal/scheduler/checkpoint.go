package scheduler

import (
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jsonrest"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// checkpoint is what a job keeps in its record, to resume from. Its JSON is part
// of the record format: add fields, but never rename or retype one.
type checkpoint struct {
	// Each writer of package workload owns one of these.
	workload.DeploymentState
	workload.PodState
	workload.TerminationState

	// SlowPull means that the deadline has had its one extension for a slow pull,
	// and Allowance is the seconds that it has gained because the pods need them.
	SlowPull  bool  `json:"slow_pull,omitempty"`
	Allowance int64 `json:"allowance,omitempty"`
	// CleanUpBy is the deadline of what follows the verdict.
	CleanUpBy time.Time `json:"settle_by,omitzero"`

	unknown *jsonrest.Rest
}

// format returns the record format that the checkpoint needs: 2 if the first release would misread it.
func (c *checkpoint) format() int {
	if c.LowerTo != nil {
		return 2
	}
	return 1
}

// encode returns the checkpoint's JSON, with the fields that a newer podsvc had added.
func (c *checkpoint) encode() []byte {
	encoded, err := jsonrest.Marshal(c, c.unknown)
	if err != nil {
		panic(err) // Its types always encode.
	}
	return encoded
}

func checkpointOf(record *jobs.Record) (state checkpoint, err error) {
	if len(record.State) == 0 {
		return state, nil
	}
	unknown, err := jsonrest.Unmarshal(record.State, &state)
	if state.unknown = unknown; err != nil {
		return state, errors.New("the job's checkpoint cannot be read")
	}
	return state, nil
}

// RunPod returns the pod of an unfinished run, or nil if the job has not stored one yet.
func RunPod(record *jobs.Record) *snapshot.PodRef {
	state, _ := checkpointOf(record)
	return state.Pod
}
