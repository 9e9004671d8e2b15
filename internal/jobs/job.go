package jobs

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// Job is an executor's handle on one attempt at a job. It changes a draft of the record, which is stored in the
// background within moments, or at once by Checkpoint. Readers see only what is stored. It is safe for concurrent use.
type Job struct {
	// Task is the job's own. Each of its steps has another.
	Task

	runner *runner
	writer *writer
	// inputInHand is the size of a large input, from Input until DropInput.
	inputInHand atomic.Int32

	mu    sync.Mutex
	draft Record
}

// Record returns the draft as it stands.
func (j *Job) Record() *Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return new(j.draft)
}

// Logger returns podsvc's own log, with the job's id. It is made anew each time,
// since a job seldom logs and thousands may be waiting.
func (j *Job) Logger() *zap.Logger {
	record := j.Record()
	return j.runner.Log.With(zap.String("job_id", record.ID), zap.String("kind", record.Kind), zap.String("namespace", record.Namespace))
}

// Aborted ends when a caller has asked for the job to stop, and not only a job that supersedes this one. It is nil for a job without steps.
func (j *Job) Aborted() context.Context { return j.runner.aborted }

// Superseded is closed when a later job that supersedes this one is waiting for its
// turn, whoever canceled this one first.
func (j *Job) Superseded() <-chan struct{} { return j.runner.supersededSignal(j.Record().ID) }

// SetRelease names the release of a job that has chosen it only now.
func (j *Job) SetRelease(version, image string) {
	j.editRecord(func(r *Record) bool {
		changed := r.Version != version || r.Image != image
		r.Version, r.Image = version, image
		return changed
	})
}

// SetCommand does the same for its command.
func (j *Job) SetCommand(command []string) {
	j.editRecord(func(r *Record) bool {
		changed := !slices.Equal(r.Command, command)
		r.Command = command
		return changed
	})
}

// PlanSteps adds those of the steps that the job does not have yet.
func (j *Job) PlanSteps(steps []Step) {
	j.editRecord(func(r *Record) bool {
		before := len(r.Steps)
		for _, step := range steps {
			if r.Step(step.Name) == nil {
				r.Steps = append(slices.Clip(r.Steps), step)
			}
		}
		return len(r.Steps) > before
	})
}

// Checkpoint stores the draft before it returns, waiting out any outage. After
// an error the executor must not act on what it was about to store.
func (j *Job) Checkpoint(ctx context.Context) error { return j.writer.write(ctx) }

// editRecord calls change on the draft, and schedules a write if change returns true.
func (j *Job) editRecord(change func(*Record) bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if change(&j.draft) {
		j.writer.markDirty()
	}
}

// enterStage moves to a stage. It copies the timings, since earlier versions of the
// record share the map.
func (r *Record) enterStage(stage string, now time.Time) {
	timings := make(map[string]float64, len(r.Timings)+1)
	maps.Copy(timings, r.Timings)
	seconds := timings[r.Stage] + max(now.Sub(r.StageSince), 0).Seconds()
	timings[r.Stage] = math.Round(seconds*1000) / 1000
	r.Timings, r.Stage, r.StageSince = timings, stage, now
}
