package task

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// StageRollingBack is the stage of a job that undoes its writes.
const StageRollingBack = "rolling_back"

// Stages returns every stage that a task can be in, from the least advanced on. While pods start, it is that of the slowest.
func Stages() []string {
	return []string{
		jobs.StageQueued, jobs.StageApplying, diagnose.StageScheduling.String(), diagnose.StagePulling.String(),
		diagnose.StageStarting.String(), diagnose.StageRunning.String(), assess.StageTerminating, assess.StageWatching, StageRollingBack,
	}
}

type blockerKey struct {
	reason string
	exits  int32
}

// Retrying logs every tenth attempt at a write that the API server does not answer.
func (t *Task) Retrying(attempt int, err error) {
	if attempt%10 == 0 {
		t.Job().Logger().Warn("a step keeps failing; retrying", zap.Int("attempts", attempt), zap.Error(err))
		t.Logf(jobs.Warning, "the API server is not answering as it should; retrying")
	}
}

// Blocked reports a refused write that is being retried.
func (t *Task) Blocked(cause *judge.Failure, limits judge.WaitLimits) {
	t.blockedMu.Lock()
	defer t.blockedMu.Unlock()
	t.setProgress(t.Work().Progress, cause, limits)
}

// recordProgress puts a look's stage, progress and warnings into the record.
func (t *Task) recordProgress(look *await.Look) {
	for _, warning := range look.Warnings {
		t.Warn(warning.Reason, warning.Message)
	}
	if look.Stage != "" {
		t.SetStage(look.Stage)
	}
	progress, blocker := t.Work().Progress, look.Cause
	if !look.Uncounted {
		progress = jobs.Progress{Desired: look.Progress.Desired, Ready: look.Progress.Ready, Terminating: look.Progress.Terminating}
	}
	if look.Met || look.Fatal {
		blocker = nil
	}
	t.setProgress(progress, blocker, look.Limits)
}

// setProgress sets the task's progress, with the cause that blocks it but is not yet
// fatal, if there is one. A cause is logged when it appears, and when its container
// ends again. Its wording alone changes too often to be worth a write.
func (t *Task) setProgress(progress jobs.Progress, cause *judge.Failure, limits judge.WaitLimits) {
	stored := t.Work().Progress.BlockedBy
	progress.BlockedBy = jobs.Blocker{}
	var key blockerKey
	if cause != nil {
		key = blockerKey{cause.Reason, cause.Exits}
		progress.BlockedBy = stored
		loggedBeforeResuming := t.blocker == blockerKey{} && stored.Reason == cause.Reason
		if key != t.blocker && !loggedBeforeResuming {
			progress.BlockedBy = jobs.Blocker{Reason: cause.Reason, Message: phrase.Clip(cause.Message, judge.MaxMessageBytes)}
			t.Logf(jobs.Warning, "%s (%s)", cause.Message, whenItFails(cause, limits))
		}
	}
	t.blocker = key
	t.SetProgress(progress)
}

// whenItFails says how long a cause may last before it fails the job.
func whenItFails(cause *judge.Failure, limits judge.WaitLimits) string {
	fails := "the job fails as " + cause.Reason
	grace, timed := cause.Fails.Grace(limits.Grace)
	switch left := limits.MaxRestarts + 1 - cause.Exits; {
	case cause.Outlook != "":
		return cause.Outlook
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
