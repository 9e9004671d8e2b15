package scheduler

import (
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

const (
	// maxNamedPods is the most pods whose states are told one by one. A larger job
	// tells only its counts and causes.
	maxNamedPods    = 12
	maxMessageBytes = 2 << 10
)

// narrator writes what happens to pods into the job's log.
type narrator struct {
	job *jobs.Job
	// muted drops the news of the next look.
	muted bool
	news  []string
}

func (n *narrator) saw(pod string, before, after diagnose.Status) {
	// A pod that is up at first sight is no news.
	if after.State == before.State || before.State == "" && after.State == diagnose.Up || len(n.news) > 2*maxNamedPods {
		return
	}
	line := fmt.Sprintf("pod %s: %s", pod, after.State)
	if after.Reason != "" && (after.State == diagnose.Error || after.State == diagnose.Crashed) {
		line += " (" + after.Reason + ")"
	}
	n.news = append(n.news, line)
}

func (n *narrator) tell(pods int) {
	if !n.muted && pods <= maxNamedPods && len(n.news) <= 2*maxNamedPods {
		for _, line := range n.news {
			n.job.Logf(jobs.Info, "%s", line)
		}
	}
	n.muted, n.news = false, nil
}

// ready tells each further tenth of the pods.
func (n *narrator) ready(before int, now jobs.Progress) {
	if now.Desired > 1 && now.Ready*10/now.Desired > before*10/now.Desired {
		n.job.Logf(jobs.Info, "%d of %s ready", now.Ready, podCount(now.Desired))
	}
}

type blockerKey struct {
	reason string
	exits  int32
}

// report sets the job's progress, and the cause that is inside its patience, if
// any. A cause is told when it appears or a container ends again. Its wording
// alone changes too often to be worth a write.
func (t *task) report(progress jobs.Progress, cause *diagnose.Cause, patience spec.Patience) {
	stored := t.job.Record().Progress.BlockedBy
	progress.BlockedBy = jobs.Blocker{}
	var key blockerKey
	if cause != nil {
		key = blockerKey{cause.Reason, cause.Exits}
		progress.BlockedBy = stored
		resumedWithIt := t.blocker == blockerKey{} && stored.Reason == cause.Reason
		if key != t.blocker && !resumedWithIt {
			progress.BlockedBy = jobs.Blocker{Reason: cause.Reason, Message: jobs.Clip(cause.Message, maxMessageBytes)}
			t.job.Logf(jobs.Warning, "%s (%s): %s", cause.Reason, bearing(cause, patience), cause.Message)
		}
	}
	t.blocker = key
	t.job.SetProgress(progress)
}

// bearing says how long a cause will be borne with.
func bearing(cause *diagnose.Cause, patience spec.Patience) string {
	if grace, timed := cause.Patience.Grace(patience.Grace); timed {
		return "giving it " + spell(grace)
	}
	if cause.ExitCode != nil {
		return fmt.Sprintf("failing at exit number %d", patience.MaxRestarts+1)
	}
	return "giving it until the deadline"
}

func closingLine(record *jobs.Record, awaitsEnd bool) string {
	progress := record.Progress
	tally := fmt.Sprintf("%d of %s ready", progress.Ready, podCount(progress.Desired))
	switch {
	case record.Kind == KindRun && record.Result.ExitCode != nil:
		tally = fmt.Sprintf("1 pod ran, with exit code %d", *record.Result.ExitCode)
	case record.Kind == KindRun:
		tally = "0 pods ran to their end"
	case awaitsEnd:
		tally = fmt.Sprintf("%s ready, %d terminating", podCount(progress.Ready), progress.Terminating)
	}
	if record.Result.RolledBack {
		tally += "; rolled back"
	}
	if record.Error != nil {
		return fmt.Sprintf("failed (%s): %s: %s", tally, record.Error.Reason, record.Error.Message)
	}
	return fmt.Sprintf("%s: %s", record.Verdict.Status, tally)
}

func podCount[N int | int32](n N) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}

// spell writes a duration in whole seconds, as requests give them.
func spell(d time.Duration) string {
	return fmt.Sprintf("%ds", int64(d.Round(time.Second)/time.Second))
}
