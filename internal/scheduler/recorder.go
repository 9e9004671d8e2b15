package scheduler

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/phrase"
)

// recorder keeps a job's checkpoint, deadline and progress in its record. It implements workload.Job.
type recorder struct {
	job   *jobs.Job
	link  *kube.Link
	state checkpoint
	// encode returns the checkpoint as it is stored.
	encode func(*checkpoint) []byte
	// resumedAt is when this attempt took over from another; zero for the first.
	resumedAt time.Time
	// mayHaveWritten means that this attempt or an earlier one has got past the Save that comes before its write.
	mayHaveWritten bool
	// blocker identifies the cause that was last reported.
	blocker blockerKey
	// blockedMu lets writers that only check something be blocked at the same time.
	blockedMu sync.Mutex
}

type blockerKey struct {
	reason string
	exits  int32
}

func newRecorder(job *jobs.Job, link *kube.Link) (r *recorder, err error) {
	r = &recorder{job: job, link: link, encode: (*checkpoint).encode}
	if job.Resumed() {
		r.resumedAt, r.mayHaveWritten = time.Now(), !job.Record().Deadline.IsZero()
	}
	r.state, err = checkpointOf(job.Record())
	return r, err
}

// SaveSoon has the checkpoint stored in the background, within moments.
func (r *recorder) SaveSoon() {
	if !reflect.ValueOf(r.state).IsZero() {
		r.job.SetState(r.encode(&r.state))
	}
}

// Save stores the checkpoint before it returns. Until the verdict, it returns retry.ErrStopped
// if the job has been canceled or superseded by then, so that the next write is not made.
func (r *recorder) Save(ctx context.Context) error {
	r.SaveSoon()
	if r.job.Record().Verdict != nil {
		return r.job.Checkpoint(ctx)
	}
	err := r.job.CheckpointAndConfirm(ctx)
	if errors.Is(err, jobs.ErrTooLarge) {
		return &judge.Failure{
			Reason: judge.Rejected, Message: "what the job would replace is too large for its record, so it could not be rolled back",
			Hint: "Make the present Deployment's arguments, variables and annotations smaller, or terminate that process type first.",
		}
	}
	r.mayHaveWritten = r.mayHaveWritten || err == nil
	return err
}

// Deadline returns the job's deadline or, after the verdict, that of its cleaning up.
func (r *recorder) Deadline() time.Time {
	if record := r.job.Record(); record.Verdict == nil {
		return record.Deadline
	}
	return r.state.CleanUpBy
}

// Canceled is nil once the job has its verdict, since cleaning up cannot be canceled.
func (r *recorder) Canceled() <-chan struct{} {
	if r.job.Record().Verdict != nil {
		return nil
	}
	return r.job.Canceled()
}

// RecoveredSince returns when this attempt took over or, if that is later, when an outage ended after since.
func (r *recorder) RecoveredSince(since time.Time) time.Time {
	if recovered := r.link.Recovered(); recovered.After(since) && recovered.After(r.resumedAt) {
		return recovered
	}
	return r.resumedAt
}

// Retrying logs every tenth attempt at a write that the API server does not answer.
func (r *recorder) Retrying(attempt int, err error) {
	if attempt%10 == 0 {
		r.job.Logger().Warn("a step keeps failing; retrying", zap.Int("attempts", attempt), zap.Error(err))
		r.job.Logf(jobs.Warning, "the API server is not answering as it should; retrying")
	}
}

// Warn adds a warning to the job.
func (r *recorder) Warn(reason, message string) { r.job.Warn(reason, message) }

// Blocked reports a refused write that is being retried.
func (r *recorder) Blocked(cause *judge.Failure, limits judge.WaitLimits) {
	r.blockedMu.Lock()
	defer r.blockedMu.Unlock()
	r.setProgress(r.job.Record().Progress, cause, limits)
}

// startApplying enters the stage in which a job writes. Its deadline runs from now, so
// that a write which never gets through ends the job too. startDeadline starts it anew.
func (r *recorder) startApplying(timeout time.Duration) {
	r.job.SetStage(stageApplying)
	if r.job.Record().Deadline.IsZero() {
		r.job.SetDeadline(time.Now().Add(timeout))
	}
}

// startDeadline sets the job's deadline, and opens its log with what is awaited and for how long.
// The checkpoint is stored along with them.
func (r *recorder) startDeadline(awaited string, budget assess.TimeBudget) {
	r.job.SetDeadline(time.Now().Add(budget.Total()))
	r.job.Logf(jobs.Info, "waiting up to %s for %s", phrase.Seconds(budget.Total()), awaited)
	if budget.Total() != budget.Timeout {
		r.job.Logf(jobs.Info, "that is %s", budget)
	}
	r.SaveSoon()
}

// waitDeadline returns the job's deadline as it was last reported, for a wait to go on from.
func (r *recorder) waitDeadline() await.Deadline {
	deadline := await.Deadline{At: r.job.Record().Deadline, Allowance: seconds(r.state.Allowance)}
	if !r.state.SlowPull {
		deadline.ForSlowPull = diagnose.SlowPullExtension
	}
	return deadline
}

// change words a write for operation.changes: as made, as one whose answer the job never got, or as "".
func (r *recorder) change(made bool, what string) string {
	switch {
	case made:
		return "had " + what
	case r.mayHaveWritten:
		return "may have " + what
	default:
		return ""
	}
}

// startCleanUp gives what follows the verdict a deadline of its own, unless it has one. It
// then stores the verdict and its evidence, before the pods that show them are removed.
func (r *recorder) startCleanUp(ctx context.Context, within time.Duration) error {
	if r.state.CleanUpBy.IsZero() {
		r.state.CleanUpBy = time.Now().Add(within).UTC()
	}
	return r.Save(ctx)
}

// recordDeadline puts a look's changes of the deadline into the record.
func (r *recorder) recordDeadline(look *await.Look) {
	if len(look.DeadlineChanges) > 0 {
		r.job.SetDeadline(look.Deadline.At)
		r.state.SlowPull, r.state.Allowance = look.Deadline.ForSlowPull == 0, int64(look.Deadline.Allowance/time.Second)
		r.SaveSoon()
	}
}

// recordExits keeps what a look has learnt of the new pods' exits, for the waits that follow and for another leader.
func (r *recorder) recordExits(look *await.Look) {
	if look.Exits != nil {
		r.state.Rollout.Exits = *look.Exits
		r.SaveSoon()
	}
}

// recordProgress puts a look's stage, progress and warnings into the record.
func (r *recorder) recordProgress(look *await.Look) {
	for _, warning := range look.Warnings {
		r.job.Warn(warning.Reason, warning.Message)
	}
	if look.Stage != "" {
		r.job.SetStage(look.Stage)
	}
	progress, blocker := r.job.Record().Progress, look.Cause
	if !look.Uncounted {
		progress = jobs.Progress{Desired: look.Progress.Desired, Ready: look.Progress.Ready, Terminating: look.Progress.Terminating}
	}
	if look.Met || look.Fatal {
		blocker = nil
	}
	r.setProgress(progress, blocker, look.Limits)
}

// setProgress sets the job's progress, with the cause that blocks it but is not yet
// fatal, if there is one. A cause is logged when it appears, and when its container
// ends again. Its wording alone changes too often to be worth a write.
func (r *recorder) setProgress(progress jobs.Progress, cause *judge.Failure, limits judge.WaitLimits) {
	stored := r.job.Record().Progress.BlockedBy
	progress.BlockedBy = jobs.Blocker{}
	var key blockerKey
	if cause != nil {
		key = blockerKey{cause.Reason, cause.Exits}
		progress.BlockedBy = stored
		loggedBeforeResuming := r.blocker == blockerKey{} && stored.Reason == cause.Reason
		if key != r.blocker && !loggedBeforeResuming {
			progress.BlockedBy = jobs.Blocker{Reason: cause.Reason, Message: phrase.Clip(cause.Message, judge.MaxMessageBytes)}
			r.job.Logf(jobs.Warning, "%s (%s)", cause.Message, whenItFails(cause, limits))
		}
	}
	r.blocker = key
	r.job.SetProgress(progress)
}

// whenItFails says how long a cause may last before it fails the job.
func whenItFails(cause *judge.Failure, limits judge.WaitLimits) string {
	fails := "the job fails as " + cause.Reason
	grace, timed := cause.Fails.Grace(limits.Grace)
	switch left := limits.MaxRestarts + 1 - cause.Exits; {
	case timed && cause.Fails.NeedsRoom():
		return fails + " if this lasts " + phrase.Seconds(grace) + " with no room on its way"
	case cause.Reason == judge.ImagePullDenied:
		return fails + " if this happens again, or lasts " + phrase.Seconds(grace)
	case timed:
		return fails + " if this lasts " + phrase.Seconds(grace)
	case cause.Exits > 0 && left == 1:
		return fails + " if this happens once more"
	case cause.Exits > 0:
		return fmt.Sprintf("%s if this happens %d more times", fails, left)
	default:
		return fails + " if this is still so at its deadline"
	}
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }
