package kinds

import (
	"cmp"
	"slices"
	"time"
	_ "time/tzdata" // A CronJob may name any time zone, and podsvc's image has no files of them.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Schedule is the runs that say how a CronJob stands.
type Schedule struct {
	Suspended bool
	// Runs are those that are under way, and then the last that has finished, unless a later one has succeeded.
	Runs []ScheduledRun
	// DueAt is when its next run is due, or was; zero for never.
	DueAt time.Time
	// LastEndedAt is when the last run that has finished did so, if its Job is still there.
	LastEndedAt time.Time
}

// ScheduledRun is one of them.
type ScheduledRun struct {
	Run
	State
}

func cronJobs() Kind {
	return Kind{Name: "CronJob", ShortName: "cj", Resource: batchv1.SchemeGroupVersion.WithResource("cronjobs"), Adapt: CronJob, Makes: "Job"}
}

// CronJob is the Adapt of that kind.
func CronJob(object runtime.Object) Workload {
	c := object.(*batchv1.CronJob)
	meta, spec := snapshot.MetaOf(c), specOf("CronJob", c, &c.Spec.JobTemplate.Spec.Template)
	spec.Scheduled = true
	var scheduledAt, succeededAt time.Time
	if at := c.Status.LastScheduleTime; at != nil {
		scheduledAt = at.Time
	}
	if at := c.Status.LastSuccessfulTime; at != nil {
		succeededAt = at.Time
	}
	schedule := Schedule{Suspended: ptr.Deref(c.Spec.Suspend, false), DueAt: NextRun(c.Spec.Schedule, ptr.Deref(c.Spec.TimeZone, ""), diagnose.Latest(scheduledAt, c.CreationTimestamp.Time))}
	// A Job that is removed as soon as it ends may have succeeded without the controller seeing it.
	lastHasFailed := len(c.Status.Active) == 0 && succeededAt.Before(scheduledAt) && ptr.Deref(c.Spec.JobTemplate.Spec.TTLSecondsAfterFinished, 60) >= 60

	return Workload{Object: &meta, Spec: spec, StateIn: func(objects snapshot.Snapshot) State {
		now := schedule
		active, last := runsOf(&meta, objects)
		now.LastEndedAt = last.EndedAt
		isLast := func(run ScheduledRun) bool { return !run.CreatedAt.Before(scheduledAt) }
		if lastHasFailed && !isLast(last) && !slices.ContainsFunc(active, isLast) {
			last = removedRun(scheduledAt)
		}
		if now.Runs = active; last.EndedAt.After(succeededAt) {
			now.Runs = append(now.Runs, last)
		}
		return State{Schedule: &now, Refused: &meta, Refusal: func(events []judge.Event, _ time.Time) Refusal {
			refused := lastEvent(events, "FailedCreate")
			if refused.Time.Before(scheduledAt) || lastEvent(events, "SuccessfulCreate").Time.After(refused.Time) {
				return Refusal{}
			}
			return Refusal{Cause: diagnose.ControllerRefusal(refused.Message), Since: schedule.DueAt, LastSeen: refused.Time}
		}}
	}}
}

// NextRun returns the first time after another at which a schedule is due; zero if there is none, or it is no schedule.
// With no time zone, Kubernetes uses that of its controller manager, which is taken to be UTC.
func NextRun(schedule, timeZone string, after time.Time) time.Time {
	parsed, err := cron.ParseStandard(schedule)
	zone, zoneErr := time.LoadLocation(timeZone)
	if err != nil || zoneErr != nil {
		return time.Time{}
	}
	return parsed.Next(after.In(zone)).UTC()
}

// runsOf returns a CronJob's Jobs that are under way, oldest first, and the one that has finished last.
func runsOf(cronJob *snapshot.Meta, objects snapshot.Snapshot) (active []ScheduledRun, last ScheduledRun) {
	var all []Workload
	for _, object := range objects.Workloads {
		if w, _ := object.(Workload); w.Run != nil && w.Metadata().Owner == cronJob.UID {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(a, b Workload) int {
		return cmp.Or(a.Run.CreatedAt.Compare(b.Run.CreatedAt), cmp.Compare(a.Metadata().Name, b.Metadata().Name))
	})
	for _, w := range all {
		switch run := (ScheduledRun{*w.Run, w.StateIn(objects)}); {
		case run.EndedAt.IsZero() && !w.Deleting:
			active = append(active, run)
		case !run.EndedAt.Before(last.EndedAt):
			last = run
		}
	}
	return active, last
}

// removedRun stands for a run of which only the CronJob's status tells.
func removedRun(at time.Time) ScheduledRun {
	return ScheduledRun{Run{CreatedAt: at, EndedAt: at}, State{Desired: 1, OnPodEnd: Retry, Ends: true, RoleOf: func(*snapshot.Pod) Role { return NotOwn }, Failure: &judge.Failure{
		Reason: judge.NonZeroExit, Message: "the run of " + at.UTC().Format(time.RFC3339) + " has not succeeded, and its Job is gone",
		Hint: "The cause went with the Job. To keep it next time, check failedJobsHistoryLimit and ttlSecondsAfterFinished.",
	}}}
}
