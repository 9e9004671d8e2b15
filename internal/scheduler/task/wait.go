package task

import (
	"context"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// supersededCleanUp is how long a job may still clean up once another is waiting to replace its pods.
const supersededCleanUp = 5 * time.Second

// AwaitVerdict waits for the goal that decides the task. The wait has the task's deadline, ends
// on a cancel, and keeps the task's progress current. Its failure comes with evidence.
func (t *Task) AwaitVerdict(ctx context.Context, target *Target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	options := &target.options
	options.Began, options.Deadline, options.Stop = t.Job().Record().StartedAt, t.waitDeadline(), t.Canceled()
	options.Reporters = slices.Concat([]await.Reporter{t.LogPodStates(), t.logDeadlineChanges, t.recordDeadline}, reporters, []await.Reporter{t.recordProgress})
	defer target.Source.Close()
	look, err := t.until(ctx, target, goal)
	return &look.Result, t.explain(ctx, target, look, err)
}

// AwaitCleanUp waits for a goal after the verdict, until the deadline of StartCleanUp.
// The task's stage and progress stay as they were at the verdict.
func (t *Task) AwaitCleanUp(ctx context.Context, target *Target, goal assess.Goal, reporters ...await.Reporter) error {
	options := &target.options
	options.Began, options.Deadline.At, options.Reporters = time.Now(), t.state.timing().CleanUpBy, append(reporters, t.logDeadlineChanges)
	options.Shorten, options.ShortenTo = t.Job().Superseded(), supersededCleanUp
	options.ShortenWhy = "a later job is waiting to replace these pods"
	defer target.Source.Close()
	_, err := t.until(ctx, target, goal)
	return err
}

// AwaitAside waits for a goal that decides nothing, with a deadline of its own. It ends on a cancel, and records nothing.
func (t *Task) AwaitAside(ctx context.Context, target *Target, goal assess.Goal, timeout time.Duration) error {
	options := &target.options
	options.Began, options.Stop = time.Now(), t.Canceled()
	options.Deadline = await.Deadline{At: options.Began.Add(timeout), ForSlowPull: diagnose.SlowPullExtension}
	defer target.Source.Close()
	_, err := t.until(ctx, target, goal)
	return err
}

// until waits. Exits and outages from before the wait's Began do not count.
func (t *Task) until(ctx context.Context, target *Target, goal assess.Goal) (*await.Look, error) {
	began, accepted := target.options.Began, t.Job().Record().CreatedAt
	target.Source.Outages = func() (recovered, ended time.Time) {
		return t.RecoveredSince(began), t.Cluster.Link.OutageEnded(accepted)
	}
	return await.Until(ctx, goal, &target.Source, &target.options)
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
