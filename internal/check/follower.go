package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/retry"
)

// never is the deadline of a workload that only waits for others.
const never = 10 * 365 * 24 * time.Hour

// follower waits for one workload, and then keeps an eye on it until the whole wait ends.
type follower struct {
	subject subject
	wait    *wait
	foreign *assess.Foreign
	source  source
	budget  assess.TimeBudget
	// report tells of each look that has counted the pods.
	report []await.Reporter

	// current is guarded by the wait's lock.
	current standing
}

// standing is how far a follower has come.
type standing struct {
	item Item
	// passed means that the workload has settled once, and watched that it has then stayed up for the watch.
	passed, watched bool
	// done means that item is final.
	done bool
	// forgotten means that someone has changed or removed a workload that was not asked for by name, so that the wait takes it as it is now.
	forgotten bool
	err       error
}

func (w *wait) follow(ctx context.Context, s subject) *follower {
	workload, _ := s.workload()
	f := &follower{subject: s, wait: w, foreign: assess.NewForeign(workload), source: source{w.Open(s.object), evidence{w.selection}, s.key}}
	state := workload.StateIn(f.source.Snapshot())
	f.budget, f.report = f.foreign.Budget(state), []await.Reporter{f.showProgress, sayChanges(f.say), sayRemarks(f.say)}
	f.current.item = s.item(await.Verdict{Health: unsettled(workload), Desired: state.Desired})
	w.running.Go(func() {
		look, err := f.run(ctx, workload, state.Desired)
		f.end(ctx, look, err)
	})
	return f
}

func unsettled(workload kinds.Workload) assess.Health {
	if workload.Ends() {
		return assess.Running
	}
	return assess.Rolling
}

// run returns the last look of a workload that has failed or done its work. For any other, it goes on until ctx ends.
func (f *follower) run(ctx context.Context, workload kinds.Workload, desired int) (*await.Look, error) {
	deadline := f.deadlineFrom(time.Now())
	limit := phrase.Seconds(cmp.Or(f.wait.options.Timeout, f.budget.Total()))
	if workload.Ends() {
		f.say(fmt.Sprintf("waiting up to %s for it to complete", limit))
		return f.until(ctx, f.foreign.Settled(), deadline)
	}
	if desired == 0 {
		f.say(fmt.Sprintf("waiting up to %s for it to settle", limit))
	} else {
		f.say(fmt.Sprintf("waiting up to %s for %s to be ready", limit, phrase.Pods(desired)))
	}

	look, err := f.until(ctx, f.foreign.Settled(), deadline)
	for watchBegins := f.wait.watchBegins; err == nil; {
		f.update(func(s *standing) {
			s.item, s.passed, s.watched = f.subject.item(look.Verdict()), true, watchBegins == nil
		})
		f.source.Rewind()
		options := await.Options{Began: f.wait.time.Began, Deadline: await.Deadline{At: time.Now().Add(never)}, Stop: watchBegins}
		switch _, err = await.Until(ctx, f.foreign.Disturbed(), f.source, &options); {
		case err == nil:
			f.update(func(s *standing) { s.item.Health = assess.Rolling })
			look, err = f.until(ctx, f.foreign.Settled(), f.deadlineFrom(f.wait.timeCountsFrom()))
		case errors.Is(err, retry.ErrStopped):
			if watchBegins, err = nil, nil; look.Progress.Desired > 0 {
				look, err = f.watch(ctx)
			}
		}
	}
	return look, err
}

// timeCountsFrom returns when the time begins that a workload gets to settle again. Once
// all have settled at some time it no longer moves, so that a wait ends even if they never do so together.
func (w *wait) timeCountsFrom() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return diagnose.Earliest(w.allPassedAt, time.Now())
}

func (f *follower) deadlineFrom(start time.Time) await.Deadline {
	if at := f.wait.time.Deadline; !at.IsZero() && !f.wait.isWatching() {
		return await.Deadline{At: at, Latest: await.Bound{At: at, Why: "--timeout"}}
	}
	return await.Deadline{At: start.Add(f.budget.Total()), ForSlowPull: diagnose.SlowPullExtension}
}

func (f *follower) watch(ctx context.Context) (*await.Look, error) {
	window := f.wait.options.Watch
	watch := f.foreign.Watch(window)
	for _, line := range watch.Announce("waiting for all pods") {
		f.say(line)
	}
	timeout := min(cmp.Or(f.wait.options.Timeout, f.budget.Timeout), f.budget.Timeout)
	return f.until(ctx, f.foreign.StaysUp(window), await.Deadline{At: time.Now().Add(watch.TimeAllowed(timeout))})
}

func (f *follower) until(ctx context.Context, goal assess.Goal, deadline await.Deadline) (*await.Look, error) {
	f.source.Rewind()
	return await.Until(ctx, goal, f.source, &await.Options{Began: f.wait.time.Began, Deadline: deadline, Reporters: f.report})
}

// end gives the follower its last standing.
func (f *follower) end(ctx context.Context, look *await.Look, err error) {
	last := standing{item: f.subject.item(look.Verdict()), passed: true, done: true}
	switch {
	case look.Failure != nil && look.Uncounted && !f.subject.named:
		last = standing{item: f.standing().item, forgotten: true}
	case look.Failure != nil:
		last.item = f.subject.item(f.verdictAfter(ctx, look))
	default:
		last.err = err
	}
	f.source.Close()
	if ctx.Err() == nil {
		f.update(func(s *standing) { *s = last })
	}
}

// verdictAfter returns how a workload stands whose wait has failed. Its older pods may still be serving.
func (f *follower) verdictAfter(ctx context.Context, failed *await.Look) await.Verdict {
	failed.AddEvidence(ctx, f.source)
	f.source.Rewind()
	look, objects := await.Look{Failure: failed.Failure}, f.source.Snapshot()
	if workload := objects.Workloads[f.subject.object.Metadata().UID].(kinds.Workload); !workload.Deleting {
		look.Progress = assess.NewTracker(assess.HealthyNow(workload, assess.JobWait{}), time.Time{}).Assess(objects, time.Now()).Progress
	}
	look.Fatal = true
	return look.Verdict()
}

func (f *follower) standing() standing {
	f.wait.mu.Lock()
	defer f.wait.mu.Unlock()
	return f.current
}

// update changes the standing, and tells the wait.
func (f *follower) update(change func(*standing)) {
	f.wait.mu.Lock()
	defer f.wait.mu.Unlock()
	change(&f.current)
	select {
	case f.wait.news <- struct{}{}:
	default:
	}
}

func (f *follower) say(line string) { f.wait.say(f.subject, line) }

// showProgress keeps a look for the next pass. No look is a verdict until the loop has confirmed it.
func (f *follower) showProgress(look *await.Look) {
	if look.Uncounted {
		return
	}
	workload, _ := f.subject.workload()
	item := f.subject.item(await.Verdict{Health: unsettled(workload), Desired: look.Progress.Desired, Ready: look.Progress.Ready})
	if item.WaitingFor = look.Stage; look.Cause != nil {
		item.WaitingFor = look.Cause.Error()
	}
	f.wait.mu.Lock()
	defer f.wait.mu.Unlock()
	f.current.item = item
}
