package scheduler

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// checkpoint is what a job keeps in its record, to resume from. Its JSON is part of the record format.
type checkpoint struct {
	// Each writer of package workload owns one of these.
	workload.DeploymentState
	workload.PodState
	workload.TerminationState

	// SlowPull means that the deadline has had its one extension for a slow pull,
	// and Allowance is the seconds that it has gained because the pods need them.
	SlowPull  bool  `json:"slow_pull,omitempty"`
	Allowance int64 `json:"allowance,omitempty"`
	// Watching means that the pods have been ready, and that the deadline is now the watch's.
	Watching bool `json:"watching,omitempty"`
	// Chosen is the release that a rollback goes back to.
	Chosen *spec.Release `json:"chosen,omitempty"`
	// ChosenServes means that the app was running it already.
	ChosenServes bool `json:"chosen_serves,omitempty"`
	// Builds holds, by process type, what a release of a version in the history has to run.
	Builds map[string]build.Build `json:"builds,omitempty"`
	// Tried is what the job's pods have run, as far as a failure needs to know.
	Tried buildsByTag `json:"tried_builds,omitempty"`
	// Pulled is what its tag checks have found.
	Pulled buildsByTag `json:"pulled_builds,omitempty"`
	// CleanUpBy is the deadline of what follows the verdict.
	CleanUpBy time.Time `json:"settle_by,omitzero"`
}

func (c *checkpoint) encode() []byte {
	encoded, err := jobs.Marshal(c)
	if err != nil {
		panic(err) // Its types always encode.
	}
	return encoded
}

func checkpointOf(record *jobs.Record) (state checkpoint, err error) {
	if len(record.State) == 0 {
		return state, nil
	}
	if json.Unmarshal(record.State, &state) != nil {
		return state, errors.New("the job's checkpoint cannot be read")
	}
	return state, nil
}

// replacedBytes returns the size of the Deployments' specs that a job will keep in its checkpoint, to roll back to.
func (s *Scheduler) replacedBytes(record *jobs.Record) (size int) {
	if record.Kind != KindDeploy && record.Kind != KindRelease && record.Kind != KindRollback {
		return 0
	}
	for _, d := range s.cluster.Cache.Deployments(appcache.ProcessType(record.Namespace, record.Target)) {
		size += int(d.SpecBytes)
	}
	return size
}

// stepCheckpoint returns the checkpoint of one of a job's steps, which is empty if it has no such step.
func stepCheckpoint(record *jobs.Record, name string) (checkpoint, error) {
	return checkpointOf(&jobs.Record{State: cmp.Or(record.Step(name), &jobs.Step{}).State})
}

// RunPod returns the pod of an unfinished run or release command, or nil if the job has not stored one yet.
func RunPod(record *jobs.Record) *snapshot.PodRef {
	own, _ := checkpointOf(record)
	command, _ := stepCheckpoint(record, stepCommand)
	return cmp.Or(own.Pod, command.Pod)
}
