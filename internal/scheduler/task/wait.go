package task

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/retry"
)

// supersededCleanUp is how long a job may still clean up once another is waiting to replace its pods.
const supersededCleanUp = 5 * time.Second

// AwaitVerdict waits for the goal that decides the task. The wait has the task's deadline, ends
// on a cancel, and keeps the task's progress current. Its failure comes with evidence.
func (t *Task) AwaitVerdict(ctx context.Context, target *Target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	t.setVerdictOptions(&target.options, reporters)
	look, err := t.until(ctx, target, goal)
	return &look.Result, t.explain(ctx, target, look, err)
}

// setVerdictOptions has a wait go on from the task's deadline as it was last reported. It stands
// apart so that its variables are off the stack while the job sleeps; Target says why.
func (t *Task) setVerdictOptions(options *await.Options, reporters []await.Reporter) {
	options.Began, options.Stop = t.Job().Record().StartedAt, t.Stop()
	options.Deadline = await.Deadline{At: t.Work().Deadline, Allowance: Seconds(t.state.timing().Allowance)}
	if !t.state.timing().SlowPull {
		options.Deadline.ForSlowPull = diagnose.SlowPullExtension
	}
	options.Reporters = slices.Concat([]await.Reporter{t.LogPodStates(), t.logDeadlineChanges, t.recordDeadline}, reporters, []await.Reporter{t.recordProgress})
}

// AwaitCleanUp waits for a goal after the verdict, until the deadline of StartCleanUp.
// The task's stage and progress stay as they were at the verdict.
func (t *Task) AwaitCleanUp(ctx context.Context, target *Target, goal assess.Goal, reporters ...await.Reporter) error {
	options := &target.options
	options.Began, options.Deadline.At, options.Reporters = time.Now(), t.state.timing().CleanUpBy, append(reporters, t.logDeadlineChanges)
	if !target.inFull {
		options.Shorten, options.ShortenTo = t.Job().Superseded(), supersededCleanUp
		options.ShortenWhy = "a later job is waiting to replace these pods"
	}
	_, err := t.until(ctx, target, goal)
	return err
}

// AwaitAside waits for a goal that decides nothing, with a deadline of its own. It ends on a cancel, and records nothing.
func (t *Task) AwaitAside(ctx context.Context, target *Target, goal assess.Goal, timeout time.Duration) error {
	options := &target.options
	options.Began, options.Stop = time.Now(), t.Stop()
	options.Deadline = await.Deadline{At: options.Began.Add(timeout), ForSlowPull: diagnose.SlowPullExtension}
	_, err := t.until(ctx, target, goal)
	return err
}

// until waits, and closes the target, which can then still read evidence. Exits and outages from before the wait's Began do not count.
func (t *Task) until(ctx context.Context, target *Target, goal assess.Goal) (*await.Look, error) {
	defer target.Source.Close()
	began, accepted := target.options.Began, t.Job().Record().CreatedAt
	target.Source.Outages = func() (recovered, ended time.Time) {
		return t.RecoveredSince(began), t.Cluster.Link.OutageEnded(accepted)
	}
	t.addHookReporter(&target.options)
	return await.Until(ctx, goal, &target.Source, &target.options)
}

// addHookReporter has a wait warn of the pre-stop hooks that fail. Each is a warning
// of the job, and not of a step, so that the steps which see the same pod stop give only one.
func (t *Task) addHookReporter(options *await.Options) {
	options.Reporters = append(options.Reporters, func(look *await.Look) {
		for _, warning := range look.FailedHooks {
			t.Job().Warn(warning.Reason, warning.Message)
		}
	})
}

// explain adds evidence to a wait's failure, or replaces it if the whole namespace has gone.
func (t *Task) explain(ctx context.Context, target *Target, look *await.Look, err error) error {
	failure, judged := look.Failure, look.Failure != nil
	timedOutWithNoPod := judged && failure.Pod == "" && failure.Reason == judge.TimedOut
	lostDeployment, refusedRead := judged && look.Uncounted, !judged && judge.FailureOf(err) != nil
	if timedOutWithNoPod || lostDeployment || refusedRead {
		if cause := t.Writer.CheckNamespace(ctx); cause != nil {
			return cause
		}
	}
	if judged {
		look.AddEvidence(ctx, &target.Source)
	}
	return err
}

// KeepExits keeps what a wait learns of the exits of a rollout's pods, for the waits that follow and for another leader.
func (t *Task) KeepExits(rollout *assess.Rollout) await.Reporter {
	return func(look *await.Look) {
		if look.Exits != nil {
			rollout.Exits = *look.Exits
			t.SaveSoon()
		}
	}
}

// Watch waits until the pods of the process types have all stayed up and ready for a window.
func (t *Task) Watch(ctx context.Context, window assess.Window, types ...assess.Watched) error {
	watch, selector := assess.Watch{Window: window, Rollouts: types}, appcache.ProcessType(t.Namespace, types[0].AppType)
	if len(types) > 1 {
		selector = appcache.ProcessType(t.Namespace, "")
	}
	if !t.state.timing().Watching {
		t.startWatching(watch)
	}
	_, err := t.AwaitVerdict(ctx, t.Open(selector, watch.Limits()), assess.StayUp(watch))
	return err
}

// WatchUntil judges a goal after the task's verdict, until it is met or stop is closed. It returns nil unless the goal fails first.
func (t *Task) WatchUntil(ctx context.Context, target *Target, goal assess.Goal, stop <-chan struct{}, reporters ...await.Reporter) error {
	// Unless the target has a deadline, those of what the task waits for bound this wait.
	deadline := await.Deadline{At: diagnose.Earliest(target.options.Deadline.At, time.Now().AddDate(1, 0, 0))}
	target.options = await.Options{Began: t.Job().Record().StartedAt, Deadline: deadline, Stop: stop, Reporters: append(reporters, t.recordProgress)}
	look, err := t.until(ctx, target, goal)
	if errors.Is(err, retry.ErrStopped) {
		return nil
	}
	return t.explain(ctx, target, look, err)
}

// startWatching gives a watch its deadline.
func (t *Task) startWatching(watch assess.Watch) {
	allowed := watch.TimeAllowed(Seconds(watch.Limits().Timeout))
	t.state.timing().Watching, t.state.timing().Allowance = true, 0
	t.SetDeadline(time.Now().Add(allowed))
	for _, line := range watch.Announce("waiting up to " + phrase.Seconds(allowed) + " for all new pods") {
		t.Logf(jobs.Info, "%s", line)
	}
	t.SaveSoon()
}
