package scheduler

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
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
}

// format returns the record format that the checkpoint needs: 2 if the first release would misread it.
func (c *checkpoint) format() int {
	if c.LowerTo != nil {
		return 2
	}
	return 1
}

func checkpointOf(record *jobs.Record) (checkpoint, error) {
	var state checkpoint
	if len(record.State) > 0 && json.Unmarshal(record.State, &state) != nil {
		return state, errors.New("the job's checkpoint cannot be read")
	}
	return state, nil
}

// RunPod returns the pod of an unfinished run, or nil if the job has not stored one yet.
func RunPod(record *jobs.Record) *snapshot.PodRef {
	state, _ := checkpointOf(record)
	return state.Pod
}
