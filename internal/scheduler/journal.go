package scheduler

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// journal keeps a job's checkpoint, deadline and progress in its record. It implements workload.Job.
type journal struct {
	job   *jobs.Job
	link  *kube.Link
	state checkpoint
	// resumedAt is when this attempt took over from another; zero for the first.
	resumedAt time.Time
	// blocker identifies the cause that was last reported.
	blocker blockerKey
}

type blockerKey struct {
	reason string
	exits  int32
}

func openJournal(job *jobs.Job, link *kube.Link) (j *journal, err error) {
	j = &journal{job: job, link: link}
	if job.Resumed() {
		j.resumedAt = time.Now()
	}
	j.state, err = checkpointOf(job.Record())
	return j, err
}

// saveSoon has the checkpoint stored in the background, within moments.
func (j *journal) saveSoon() {
	if !reflect.ValueOf(j.state).IsZero() {
		j.job.SetState(j.state)
	}
}

// Save stores the checkpoint before it returns.
func (j *journal) Save(ctx context.Context) error {
	j.saveSoon()
	return j.job.Checkpoint(ctx)
}

// Canceled is nil once the job has its verdict, since cleaning up cannot be canceled.
func (j *journal) Canceled() <-chan struct{} {
	if j.job.Record().Verdict != nil {
		return nil
	}
	return j.job.Canceled()
}

// RecoveredSince returns when this attempt took over or, if that is later, when an outage ended after since.
func (j *journal) RecoveredSince(since time.Time) time.Time {
	if recovered := j.link.Recovered(); recovered.After(since) && recovered.After(j.resumedAt) {
		return recovered
	}
	return j.resumedAt
}

// Retrying logs every tenth attempt at a write that the API server does not answer.
func (j *journal) Retrying(attempt int, err error) {
	if attempt%10 == 0 {
		j.job.Logger.Warn("a step keeps failing; retrying", zap.Int("attempts", attempt), zap.Error(err))
		j.job.Logf(jobs.Warning, "the API server is not answering as it should; retrying")
	}
}

// Blocked reports a refused write that is being retried.
func (j *journal) Blocked(cause *diagnose.Cause, patience spec.Patience) {
	j.setProgress(j.job.Record().Progress, cause, patience)
}

// startDeadline sets the job's deadline, and opens its log with what is awaited and for how long.
// The checkpoint is stored along with them.
func (j *journal) startDeadline(awaited string, budget assess.Budget) {
	j.job.SetDeadline(time.Now().Add(budget.Total()))
	j.job.Logf(jobs.Info, "waiting up to %s for %s", phrase.Seconds(budget.Total()), awaited)
	for _, part := range []struct {
		length time.Duration
		what   string
	}{{budget.ProbeDelay, "the probes' initial delay"}, {budget.StartupProbe, "the startup probe"}, {budget.MinReady, "min_ready_seconds"}} {
		if part.length > 0 {
			j.job.Logf(jobs.Info, "the timeout of %s gains %s for %s", phrase.Seconds(budget.Timeout), phrase.Seconds(part.length), part.what)
		}
	}
	if budget.Batches > 1 {
		j.job.Logf(jobs.Info, "that time is given to each of %d batches", budget.Batches)
	}
	j.saveSoon()
}

// deadline returns the job's deadline as it was last reported.
func (j *journal) deadline() await.Deadline {
	deadline := await.Deadline{At: j.job.Record().Deadline, Allowance: seconds(j.state.Allowance)}
	if !j.state.SlowPull {
		deadline.ForSlowPull = await.SlowPullExtension
	}
	return deadline
}

// startCleanUp gives what follows the verdict a deadline of its own, unless it has one. It
// then stores the verdict and its evidence, before the pods that show them are removed.
func (j *journal) startCleanUp(ctx context.Context, within time.Duration) error {
	if j.state.CleanUpBy.IsZero() {
		j.state.CleanUpBy = time.Now().Add(within).UTC()
	}
	return j.Save(ctx)
}

// recordDeadline puts a look's changes of the deadline into the record.
func (j *journal) recordDeadline(look *await.Look) {
	for _, change := range look.DeadlineChanges {
		if change.Why != "" {
			j.job.Logf(jobs.Info, "adding %s to the deadline: %s", phrase.Seconds(change.By), change.Why)
		}
	}
	if len(look.DeadlineChanges) > 0 {
		j.job.SetDeadline(look.Deadline.At)
		j.state.SlowPull, j.state.Allowance = look.Deadline.ForSlowPull == 0, int64(look.Deadline.Allowance/time.Second)
		j.saveSoon()
	}
}

// recordProgress puts a look's stage and progress into the record.
func (j *journal) recordProgress(look *await.Look, patience spec.Patience) {
	if look.Stage != "" {
		j.job.SetStage(look.Stage)
	}
	progress, blocker := j.job.Record().Progress, look.Cause
	if !look.Uncounted {
		progress = jobs.Progress{Desired: look.Progress.Desired, Ready: look.Progress.Ready, Terminating: look.Progress.Terminating}
	}
	if look.Met || look.Fatal {
		blocker = nil
	}
	j.setProgress(progress, blocker, patience)
}

// setProgress sets the job's progress, with the cause that blocks it but is not yet
// fatal, if there is one. A cause is logged when it appears, and when its container
// ends again. Its wording alone changes too often to be worth a write.
func (j *journal) setProgress(progress jobs.Progress, cause *diagnose.Cause, patience spec.Patience) {
	stored := j.job.Record().Progress.BlockedBy
	progress.BlockedBy = jobs.Blocker{}
	var key blockerKey
	if cause != nil {
		key = blockerKey{cause.Reason, cause.Exits}
		progress.BlockedBy = stored
		loggedBeforeResuming := j.blocker == blockerKey{} && stored.Reason == cause.Reason
		if key != j.blocker && !loggedBeforeResuming {
			progress.BlockedBy = jobs.Blocker{Reason: cause.Reason, Message: jobs.Clip(cause.Message, maxMessageBytes)}
			j.job.Logf(jobs.Warning, "%s (%s): %s", cause.Reason, whenItFails(cause, patience), cause.Message)
		}
	}
	j.blocker = key
	j.job.SetProgress(progress)
}

// whenItFails says how long a cause may last before it fails the job.
func whenItFails(cause *diagnose.Cause, patience spec.Patience) string {
	if grace, timed := cause.Fails.Grace(patience.Grace); timed {
		return "giving it " + phrase.Seconds(grace)
	}
	if cause.ExitCode != nil {
		return fmt.Sprintf("failing at exit number %d", patience.MaxRestarts+1)
	}
	return "giving it until the deadline"
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }
