package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/retry"
)

// maxWarnings bounds a job's warnings, which every replica keeps in memory.
const maxWarnings = 16

// Job is an executor's handle on one job. Its setters change a draft of the
// record, which is stored in the background within moments, or at once by
// Checkpoint. Readers see only what is stored. It is safe for concurrent use.
type Job struct {
	*attempt
	resumed bool
	// step is set in the handle of one step.
	step *stepScope
}

// attempt is what the handles of a job and of its steps share.
type attempt struct {
	runner *runner
	writer *writer
	// inputInHand is the size of a large input, from Input until ReleaseInput.
	inputInHand atomic.Int32

	mu    sync.Mutex
	draft Record
}

// Record returns the draft as it stands.
func (j *Job) Record() *Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.step != nil {
		return new(j.draft.asStep(j.step.name))
	}
	return new(j.draft)
}

// Logger returns podsvc's own log, with the job's id. It is made anew each time,
// since a job seldom logs and thousands may be waiting.
func (j *Job) Logger() *zap.Logger {
	record := j.Record()
	return j.runner.Log.With(zap.String("job_id", record.ID), zap.String("kind", record.Kind), zap.String("namespace", record.Namespace))
}

// Resumed reports whether an earlier runner had stored progress on this job. A
// job that is not resumed may have been acted on too, just before a crash.
func (j *Job) Resumed() bool { return j.resumed }

// Canceled is closed when someone has asked for the job to stop.
func (j *Job) Canceled() <-chan struct{} {
	if j.step != nil {
		return j.step.stop
	}
	return j.runner.canceled
}

// Aborted is closed when a caller has asked for that, and not only a job that supersedes this one. It is nil for a job without steps.
func (j *Job) Aborted() <-chan struct{} { return j.runner.aborted }

// Superseded is closed when a later job that supersedes this one is waiting for its
// turn, whoever canceled this one first.
func (j *Job) Superseded() <-chan struct{} { return j.runner.supersededSignal(j.Record().ID) }

// Logf adds a line to the job's log, unless the log has that very line.
func (j *Job) Logf(level Level, format string, args ...any) {
	message := j.named(fmt.Sprintf(format, args...))
	j.editJob(func(r *Record) bool { return r.addLogLine(level, message) })
}

// Warn adds a warning to the job and to its log, unless it has that very one.
func (j *Job) Warn(reason, message string) {
	warning := judge.Warning{Reason: reason, Message: oneLine(j.named(message))}
	j.editJob(func(r *Record) bool {
		if len(r.Warnings) >= maxWarnings || slices.Contains(r.Warnings, warning) {
			return false
		}
		r.Warnings = append(slices.Clip(r.Warnings), warning)
		r.addLogLine(Warning, warning.Message)
		return true
	})
}

// SetStage enters a stage, and adds the time of the last one to the timings.
func (j *Job) SetStage(stage string) {
	j.edit(func(r *Record) bool {
		if r.Stage == stage {
			return false
		}
		r.enterStage(stage, timestamp())
		return true
	})
}

// SetProgress replaces the job's progress.
func (j *Job) SetProgress(progress Progress) {
	j.edit(func(r *Record) bool {
		changed := r.Progress != progress
		r.Progress = progress
		return changed
	})
}

// SetDeadline records when the job will give up.
func (j *Job) SetDeadline(deadline time.Time) {
	j.edit(func(r *Record) bool {
		changed := !r.Deadline.Equal(deadline)
		r.Deadline = deadline.UTC()
		return changed
	})
}

// SetRelease names the release of a job that has chosen it only now.
func (j *Job) SetRelease(version, image string) {
	j.editJob(func(r *Record) bool {
		changed := r.Version != version || r.Image != image
		r.Version, r.Image = version, image
		return changed
	})
}

// SetResult lets change edit the job's result.
func (j *Job) SetResult(change func(*Result)) {
	j.edit(func(r *Record) bool {
		before := r.Result
		change(&r.Result)
		return !reflect.DeepEqual(before, r.Result)
	})
}

// SetState replaces what the executor will find in Record.State on resuming.
func (j *Job) SetState(encoded json.RawMessage) {
	j.edit(func(r *Record) bool {
		changed := string(r.State) != string(encoded)
		r.State = encoded
		return changed
	})
}

// SetFirstOutputAt notes when the job's output began, unless that is known.
func (j *Job) SetFirstOutputAt(at time.Time) {
	j.edit(func(r *Record) bool {
		if !r.FirstOutputAt.IsZero() {
			return false
		}
		r.FirstOutputAt = at.UTC()
		return true
	})
}

// Decide sets the job's outcome; failure goes with Failed. The first call wins.
// The job stays running until Execute returns.
func (j *Job) Decide(status Status, failure *judge.Failure) {
	j.edit(func(r *Record) bool {
		if r.Verdict != nil {
			return false
		}
		r.Verdict, r.Error = &Verdict{Status: status, Stage: r.Stage}, failure
		return true
	})
}

// Checkpoint stores the draft before it returns, waiting out any outage. After
// an error the executor must not act on what it was about to store.
func (j *Job) Checkpoint(ctx context.Context) error { return j.writer.write(ctx) }

// CheckpointAndConfirm is Checkpoint before a change that a cancel could not undo. It returns
// retry.ErrStopped if a cancel, or a job that supersedes this one, was accepted before the checkpoint.
func (j *Job) CheckpointAndConfirm(ctx context.Context) error {
	if err := j.Checkpoint(ctx); err != nil {
		return err
	}
	if stored := j.runner.current(); stored != nil {
		if err := j.runner.index.awaitFeed(ctx, stored.Revision); err != nil {
			return err
		}
	}
	j.runner.stopIfAsked(ctx)
	select {
	case <-j.runner.canceled:
		return retry.ErrStopped
	case <-j.Canceled():
		return retry.ErrStopped
	default:
		return ctx.Err()
	}
}

// edit is editJob for the parts of a record that a step has for itself.
func (j *Job) edit(change func(*Record) bool) {
	if j.step == nil {
		j.editJob(change)
		return
	}
	j.editJob(func(r *Record) bool {
		view := r.asStep(j.step.name)
		changed := change(&view)
		if changed {
			r.takeFromStep(j.step.name, &view, j.step.stages)
		}
		return changed
	})
}

// editJob calls change on the draft, and schedules a write if change returns true.
func (j *Job) editJob(change func(*Record) bool) {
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
