package appcache

import (
	"cmp"
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// Schedule is the CronJob of a process type.
type Schedule struct {
	kinds.Workload
	AppType, Version, Image string
	// Cron is the schedule itself. LastRun is when a run was last due and was started; zero for never.
	Cron, TimeZone string
	LastRun        time.Time
	Suspended      bool
	// RunTimeout is how many seconds a run may take; 0 for no limit.
	RunTimeout int32

	// changedAt is when anything but its status was last written.
	changedAt time.Time
}

// OverdueSince returns since when Kubernetes could have started the next run; zero if a run is under way or none is to come.
func (s *Schedule) OverdueSince(objects snapshot.Snapshot) time.Time {
	now := s.StateIn(objects).Schedule
	if s.Suspended || now.DueAt.IsZero() || slices.ContainsFunc(now.Runs, func(run kinds.ScheduledRun) bool { return run.EndedAt.IsZero() }) {
		return time.Time{}
	}
	return diagnose.Latest(now.DueAt, s.changedAt, now.LastEndedAt)
}

// Schedules returns those of a process type or, for "", of the whole app, in order. It leaves out those that are being deleted.
func Schedules(cache *observe.Cache, namespace, appType string) []*Schedule {
	return slices.DeleteFunc(observe.SortedByName[*Schedule](cache, ProcessType(namespace, appType)), func(s *Schedule) bool {
		// One that someone else has given the app's labels is no process type.
		return s.Deleting || s.Metadata().Name != manifest.WorkloadName(namespace, s.AppType)
	})
}

// Templates returns what each of an app's process types is to run. While one changes between
// scheduled and always running, it is its Deployment that counts. deployments may be newer than the cache's.
func Templates(cache *observe.Cache, namespace string, deployments []*snapshot.Deployment) map[string]history.Template {
	live := map[string]history.Template{}
	for _, s := range Schedules(cache, namespace, "") {
		live[s.AppType] = history.Template{Version: s.Version, Image: s.Image, Scheduled: true}
	}
	for _, d := range deployments {
		if appType := d.Labels[manifest.LabelType]; !d.Deleting && appType != "" {
			live[appType] = history.Template{Version: d.Version, Image: d.Image, AlsoScheduled: live[appType].Scheduled}
		}
	}
	return live
}

func trimCronJob(cronJob *batchv1.CronJob) snapshot.Object {
	template := &cronJob.Spec.JobTemplate.Spec.Template
	s := &Schedule{
		Workload: ofKind(snapshot.CronJobKind, kinds.CronJob(cronJob)), AppType: template.Labels[manifest.LabelType], Version: template.Labels[manifest.LabelVersion],
		Cron: cronJob.Spec.Schedule, TimeZone: cmp.Or(ptr.Deref(cronJob.Spec.TimeZone, ""), "UTC"), Suspended: ptr.Deref(cronJob.Spec.Suspend, false),
		RunTimeout: int32(min(ptr.Deref(cronJob.Spec.JobTemplate.Spec.ActiveDeadlineSeconds, 0), math.MaxInt32)),
	}
	if app := manifest.AppContainer(template.Labels, &template.Spec); app != nil {
		s.Image = app.Image
	}
	if at := cronJob.Status.LastScheduleTime; at != nil {
		s.LastRun = at.UTC()
	}
	for _, written := range cronJob.ManagedFields {
		if written.Subresource == "" && written.Time != nil {
			s.changedAt = diagnose.Latest(s.changedAt, written.Time.Time)
		}
	}
	return s
}

func trimJob(job *batchv1.Job) snapshot.Object { return ofKind(snapshot.JobKind, kinds.Job(job)) }

func ofKind(kind snapshot.Kind, w kinds.Workload) kinds.Workload {
	w.Metadata().Kind, w.Metadata().Labels = kind, w.PodLabels
	return w
}
