package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// renewalTime is how long a pod that had failed before a wait began gets to be made anew.
const renewalTime = 10 * time.Second

// wait watches pods that someone else changes. It writes nothing but its own record.
type wait struct {
	*task
	request spec.Wait
}

func (w *wait) settle(context.Context) error { return nil }

func (w *wait) pursue(ctx context.Context) (*jobs.Failure, error) {
	w.awaitsEnd = w.request.Terminated
	if w.job.Record().Deadline.IsZero() {
		w.open()
	}
	m := w.monitor(watch.Selector{Labels: w.request.Labels}, w.request.Labels, w.request.Patience)
	if w.request.Terminated {
		return m.await(ctx, func(now time.Time) outlook { return w.terminated(m, now) })
	}
	failure, err := m.await(ctx, func(now time.Time) outlook { return w.ready(m, now) })
	if failure != nil && failure.Reason == diagnose.NonZeroExit {
		w.job.SetResult(func(result *jobs.Result) { result.ExitCode = failure.ExitCode })
	}
	return failure, err
}

func (w *wait) open() {
	which := cmp.Or(labels.Set(w.request.Labels).String(), w.namespace)
	b := budget{timeout: int64(w.request.Patience.Timeout), batches: 1}
	if !w.request.Terminated {
		w.begin("at least "+readyPods(w.request.Desired, which), b)
		return
	}
	if b.timeout == 0 {
		for _, pod := range w.cache.Pods(w.namespace, labels.SelectorFromSet(w.request.Labels)) {
			w.state.Allowance = max(w.state.Allowance, graceSeconds(pod))
		}
		b.timeout = w.state.Allowance + int64(diagnose.StuckAfter/time.Second)
		w.remember()
	}
	w.begin(fmt.Sprintf("at most %s of %s to be left", podCount(w.request.Desired), which), b)
}

func graceSeconds(pod *watch.Pod) int64 {
	return int64(diagnose.GracePeriod(&pod.Object.Spec) / time.Second)
}

// allow grows the deadline to suit the most demanding pod that has appeared.
func (w *wait) allow(m *monitor, needed int64, why string) {
	if more := needed - w.state.Allowance; more > 0 {
		w.state.Allowance = needed
		m.extend(seconds(more), why)
		w.remember()
	}
}

// ready fails early only when the pods that are not hopeless are too few.
func (w *wait) ready(m *monitor, now time.Time) outlook {
	o := outlook{progress: jobs.Progress{Desired: int(w.request.Desired)}}
	var hopeful outlook
	var viable int
	var fresh bool
	var needed int64
	for _, each := range m.members {
		if each.State == diagnose.Terminating {
			o.progress.Terminating++
			continue
		}
		// Its controller replaces a pod that has been lost.
		if each.Ended && each.Owner != "" && each.Cause != nil && (each.Replicated || each.Cause.Lost) {
			continue
		}
		o.count(each)
		if !each.Fatal {
			viable++
			hopeful.count(each)
		} else if !each.endedAtFirstSight {
			fresh = true
		}
		b := budgetFor(each.Object, 0, 0)
		needed = max(needed, b.probeDelay+b.startup)
	}
	if o.met = o.progress.Ready >= o.progress.Desired; !o.met {
		w.allow(m, needed, "the pods' probes")
	}
	if o.Fatal && viable >= o.progress.Desired {
		o.Verdict, o.blamed, o.slowest = hopeful.Verdict, hopeful.blamed, hopeful.slowest
	}
	if renewBy := m.policy.Began.Add(renewalTime); o.Fatal && now.Before(renewBy) && !fresh {
		o.Fatal = false
		o.wakeAt(renewBy)
	}
	o.stage, o.pending = o.startingStage(), fmt.Sprintf("%d of %s ready", o.progress.Ready, podCount(o.progress.Desired))
	return o
}

// terminated fails early only when the stuck pods alone are too many.
func (w *wait) terminated(m *monitor, now time.Time) outlook {
	o := outlook{byAbsence: true, stage: stageTerminating}
	var left, stuck int
	var needed int64
	var lastStuckAt time.Time
	for _, each := range m.members {
		if !m.leaving(&o, each, now, w.request.IgnoreStuck) {
			continue
		}
		left, needed = left+1, max(needed, graceSeconds(each.Pod))
		if m.stuck(each, now) != nil {
			stuck++
		} else if each.State == diagnose.Terminating && diagnose.StuckAt(each.Object).After(lastStuckAt) {
			lastStuckAt = diagnose.StuckAt(each.Object)
		}
	}
	o.progress.Desired = int(w.request.Desired)
	o.met, o.pending = left <= o.progress.Desired, podCount(left)+" left"
	o.Fatal = o.Fatal && stuck > o.progress.Desired
	if !o.met && w.request.Patience.Timeout == 0 {
		w.allow(m, needed, "the pods' grace period")
		// A pod that was deleted after the wait began gets its whole grace period too.
		if lastStuckAt.After(m.deadline) {
			m.setDeadline(lastStuckAt)
		}
	}
	return o
}
