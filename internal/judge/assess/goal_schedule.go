package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// HealthySince is HealthyNow for a workload that runs by a schedule. What has gone wrong with
// a run from before a time is only a warning, since no later change of the workload could mend it.
func HealthySince(workload kinds.Workload, since time.Time) Goal {
	return Goal{policy: new(diagnose.OneLookPolicy()), assess: func(s *State) Result { return assessSchedule(s, workload.StateIn(s.Objects), since) }}
}

// assessSchedule gives a workload the problem of one of its runs, or that it cannot start one. Otherwise it is well, even during a run.
func assessSchedule(s *State, state kinds.State, since time.Time) Result {
	well := Result{Met: true, health: Healthy}
	if state.Schedule.Suspended {
		well.health = Stopped
	}
	// counts takes in how a run stands, and reports whether that is the workload's problem.
	counts := func(run *Result, began time.Time, what string) bool {
		well.Warnings = append(well.Warnings, run.Warnings...)
		if well.WantsEventsOf == nil {
			well.WantsEventsOf = run.WantsEventsOf
		}
		if run.Fatal && (began.Before(since.Truncate(time.Second)) || state.Schedule.Suspended) {
			well.Warnings = append(well.Warnings, judge.Warning{Reason: run.Cause.Reason, Message: what + ": " + run.Cause.Message})
			return false
		}
		run.Progress, run.health = Progress{}, Degraded
		return run.Fatal
	}

	if due := state.Schedule.DueAt; !due.IsZero() && s.Now.After(due) && !state.Schedule.Suspended {
		var start Result
		explainRefusal(&start, s, state)
		if refusal, _ := s.refusalOf(state); counts(&start, refusal.LastSeen, "it could not start its last run") {
			return start
		}
	}
	for _, run := range state.Schedule.Runs {
		if r := assessHealth(s, run.State, JobWait{}); counts(&r, run.CreatedAt, "an earlier run has failed") {
			r.WantsEventsOf = well.WantsEventsOf
			return r
		}
	}
	return well
}
