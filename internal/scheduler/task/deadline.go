package task

import (
	"context"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Timing is the part of every state that keeps track of deadlines.
type Timing struct {
	// SlowPull means that the deadline has had its one extension for a slow pull,
	// and Allowance is the seconds that it has gained because the pods need them.
	SlowPull  bool  `json:"slow_pull,omitempty"`
	Allowance int64 `json:"allowance,omitempty"`
	// Watching means that the pods have been ready, and that the deadline is now the watch's.
	Watching bool `json:"watching,omitempty"`
	// CleanUpBy is the deadline of what follows the verdict.
	CleanUpBy time.Time `json:"settle_by,omitzero"`
}

func (t *Timing) timing() *Timing { return t }

// Deadline returns the task's deadline or, after the verdict, that of its cleaning up.
func (t *Task) Deadline() time.Time {
	if t.Decided() {
		return t.state.timing().CleanUpBy
	}
	return t.Work().Deadline
}

// TimeBudget returns the time that a request's pods get to become ready.
func TimeBudget(w spec.Workload) assess.TimeBudget {
	return assess.TimeBudget{
		Timeout: Seconds(w.WaitLimits.Timeout), ProbeDelay: Seconds(w.Probes.InitialDelay),
		StartupProbe: assess.StartupTime(w.Probes.Startup), MinReady: Seconds(w.MinReady),
	}
}

// StartApplying enters the stage in which a job writes. Its deadline runs from now, so
// that a write which never gets through ends the job too. StartDeadline starts it anew.
func (t *Task) StartApplying(timeout time.Duration) {
	t.SetStage(jobs.StageApplying)
	if t.Work().Deadline.IsZero() {
		t.SetDeadline(time.Now().Add(timeout))
	}
}

// StartDeadline sets the task's deadline, and opens its log with what is awaited and for how long.
// The checkpoint is stored along with them.
func (t *Task) StartDeadline(awaited string, budget assess.TimeBudget) {
	t.SetDeadline(time.Now().Add(budget.Total()))
	t.Logf(jobs.Info, "waiting up to %s for %s", phrase.Seconds(budget.Total()), awaited)
	if budget.Total() != budget.Timeout {
		t.Logf(jobs.Info, "that is %s", budget)
	}
	t.SaveSoon()
}

// PodsToBeReady words what StartDeadline is told is awaited.
func PodsToBeReady(count int32, of string) string {
	return fmt.Sprintf("%s of %s to be ready", phrase.Pods(count), of)
}

// StartCleanUp gives what follows the verdict a deadline of its own, unless it has one. It
// then stores the verdict and its evidence, before the pods that show them are removed.
func (t *Task) StartCleanUp(ctx context.Context, within time.Duration) error {
	if t.state.timing().CleanUpBy.IsZero() {
		t.state.timing().CleanUpBy = time.Now().Add(within).UTC()
	}
	return t.Save(ctx)
}

// recordDeadline puts a look's changes of the deadline into the record.
func (t *Task) recordDeadline(look *await.Look) {
	if len(look.DeadlineChanges) > 0 {
		t.SetDeadline(look.Deadline.At)
		t.state.timing().SlowPull, t.state.timing().Allowance = look.Deadline.ForSlowPull == 0, int64(look.Deadline.Allowance/time.Second)
		t.SaveSoon()
	}
}
