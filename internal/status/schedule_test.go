package status

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
)

// at returns a time of the day on which synctest's clock starts.
func at(hour, minute int) metav1.Time {
	return metav1.NewTime(time.Date(2000, 1, 1, hour, minute, 0, 0, time.UTC))
}

// clock is the objects of a process type that was made at 0:30, and is due at each full hour.
type clock struct {
	*batchv1.CronJob
	others []runtime.Object
}

func newClock() *clock {
	cronJob := manifest.Options{Heritage: "deis"}.CronJob(spec.Workload{
		Namespace: "shop", AppType: "clock", Version: "v1", Image: "shop:1", Content: spec.Content{RestartPolicy: corev1.RestartPolicyNever}, Schedule: "0 * * * *", TimeZone: "UTC",
	})
	cronJob.UID, cronJob.CreationTimestamp = "cronjob", at(0, 30)
	return &clock{CronJob: cronJob}
}

func (c *clock) writtenAt(when metav1.Time, subresource string) {
	c.ManagedFields = append(c.ManagedFields, metav1.ManagedFieldsEntry{
		Manager: "someone", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "batch/v1", FieldsType: "FieldsV1", Time: &when, Subresource: subresource,
	})
}

// start adds the run of 1:00.
func (c *clock) start() (*batchv1.Job, *corev1.Pod) {
	begun := at(1, 0)
	own := func(meta *metav1.ObjectMeta, owner metav1.Object, kind string) {
		meta.Namespace, meta.CreationTimestamp = "shop", begun
		meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, batchv1.SchemeGroupVersion.WithKind(kind))}
	}
	job := &batchv1.Job{ObjectMeta: c.Spec.JobTemplate.ObjectMeta, Spec: c.Spec.JobTemplate.Spec, Status: batchv1.JobStatus{Active: 1}}
	pod := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	job.Name, job.UID, pod.Name, pod.UID, pod.Spec.NodeName = "shop-clock-1", "job", "shop-clock-1-a", "pod", "node"
	own(&job.ObjectMeta, c.CronJob, "CronJob")
	own(&pod.ObjectMeta, job, "Job")
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: begun}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: "shop-clock", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: begun}}}},
	}
	c.Status.LastScheduleTime, c.Status.Active, c.others = &begun, []corev1.ObjectReference{{Name: job.Name}}, append(c.others, job, pod)
	return job, pod
}

// run adds the run of 1:00 as one that has ended.
func (c *clock) run(until metav1.Time, exitCode int32) {
	job, pod := c.start()
	ended := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Error", StartedAt: at(1, 0), FinishedAt: until}
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{Name: "shop-clock", State: corev1.ContainerState{Terminated: ended}}}}
	outcome := batchv1.JobCondition{Type: batchv1.JobFailed, Reason: "BackoffLimitExceeded", Status: corev1.ConditionTrue, LastTransitionTime: until}
	if job.Status = (batchv1.JobStatus{Failed: 1}); exitCode == 0 {
		job.Status, outcome.Type, outcome.Reason, ended.Reason = batchv1.JobStatus{Succeeded: 1}, batchv1.JobComplete, "", "Completed"
		pod.Status.Phase, c.Status.LastSuccessfulTime = corev1.PodSucceeded, &until
	}
	job.Status.Conditions, c.Status.Active = []batchv1.JobCondition{outcome}, nil
}

// read lets a reader look at the objects at a time.
func (c *clock) read(t *testing.T, now metav1.Time, look func(*testing.T, *Reader)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(now.Time))
		client := fake.NewSimpleClientset(append(c.others, c.CronJob)...)
		cache := appcache.New(client, "deis", nil)
		go cache.Run(t.Context())
		<-cache.Synced()
		look(t, NewReader(client, cache, func(string, string) Change { return Change{} }))
	})
}

func onlyProcess(t *testing.T, r *Reader) Process {
	t.Helper()
	app, err := r.Status(t.Context(), "shop")
	if err != nil || len(app.Processes) != 1 || app.Health != app.Processes[0].Health {
		t.Fatalf("the status is %+v: %v", app, err)
	}
	return app.Processes[0]
}

func TestAScheduledProcessIsJudgedByItsRuns(t *testing.T) {
	suspend := func(c *clock) { c.Spec.Suspend = new(true) }
	for name, want := range map[string]struct {
		prepare       func(*clock)
		now           metav1.Time
		health        assess.Health
		reason, words string
	}{
		"it has never been due":           {func(*clock) {}, at(0, 59), assess.Healthy, "", ""},
		"its last run has succeeded":      {func(c *clock) { c.run(at(1, 5), 0) }, at(1, 30), assess.Healthy, "", ""},
		"its last run has failed":         {func(c *clock) { c.run(at(1, 5), 3) }, at(1, 30), assess.Degraded, judge.NonZeroExit, "code 3"},
		"that run's Job is gone":          {func(c *clock) { c.run(at(1, 5), 3); c.others = nil }, at(1, 30), assess.Degraded, judge.NonZeroExit, "its Job is gone"},
		"a run is a minute late":          {func(*clock) {}, at(1, 1), assess.Healthy, "", ""},
		"a run is later":                  {func(*clock) {}, at(1, 2), assess.Degraded, judge.TimedOut, "due since 2000-01-01T01:00:00Z"},
		"its spec has just changed":       {func(c *clock) { c.writtenAt(at(1, 29), "") }, at(1, 30), assess.Healthy, "", ""},
		"it changed a while ago":          {func(c *clock) { c.writtenAt(at(1, 28), "") }, at(1, 30), assess.Degraded, judge.TimedOut, "01:28:00Z"},
		"only its status has changed":     {func(c *clock) { c.writtenAt(at(1, 29), "status") }, at(1, 30), assess.Degraded, judge.TimedOut, "01:00:00Z"},
		"a long run holds up the next":    {func(c *clock) { c.start() }, at(2, 30), assess.Healthy, "", ""},
		"a long run has just ended":       {func(c *clock) { c.run(at(2, 29), 0) }, at(2, 30), assess.Healthy, "", ""},
		"it ended a while ago":            {func(c *clock) { c.run(at(2, 28), 0) }, at(2, 30), assess.Degraded, judge.TimedOut, "02:28:00Z"},
		"it is suspended":                 {suspend, at(1, 30), assess.Stopped, "", ""},
		"it is suspended after a failure": {func(c *clock) { c.run(at(1, 5), 3); suspend(c) }, at(1, 30), assess.Stopped, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClock()
			want.prepare(c)
			c.read(t, want.now, func(t *testing.T, r *Reader) {
				var problem judge.Failure
				process := onlyProcess(t, r)
				if process.Problem != nil {
					problem = *process.Problem
				}
				if process.Health != want.health || problem.Reason != want.reason || !strings.Contains(problem.Message, want.words) {
					t.Errorf("it is %v, with %+v", process.Health, problem)
				}
				if listed := r.cachedApp(t.Context(), "shop", &missingEvidence{}); listed.Health != want.health {
					t.Errorf("in the list of apps it is %v", listed.Health)
				}
			})
		})
	}
}

func TestTheHintSaysIfTheRunAtFaultIsOfAnEarlierVersion(t *testing.T) {
	cannotStart := func(c *clock) {
		_, pod := c.start()
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "InvalidImageName"}}
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{Name: "shop-clock", State: waiting}}}
	}
	for hint, prepare := range map[string]func(*clock){
		"That run was of v1. The next is of v2":   func(c *clock) { c.run(at(1, 5), 3) },
		"kubectl delete job -n shop shop-clock-1": cannotStart,
	} {
		for _, version := range []string{"v1", "v2"} {
			c := newClock()
			prepare(c)
			c.CronJob = c.DeepCopy()
			c.Spec.JobTemplate.Spec.Template.Labels[manifest.LabelVersion] = version
			c.read(t, at(1, 10), func(t *testing.T, r *Reader) {
				if got := onlyProcess(t, r).Problem.Hint; strings.Contains(got, hint) != (version == "v2") {
					t.Errorf("with the schedule on %s, the hint is %q", version, got)
				}
			})
		}
	}
}

func TestAStatusSaysWhenAProcessHasRunAndWill(t *testing.T) {
	c := newClock()
	wantNext := func(next time.Time) {
		c.read(t, at(1, 10), func(t *testing.T, r *Reader) {
			want := Schedule{Cron: c.Spec.Schedule, TimeZone: *c.Spec.TimeZone, LastRun: at(1, 0).Time, NextRun: next}
			if got := onlyProcess(t, r); *got.Schedule != want || got.Version != "v1" || got.Image != "shop:1" {
				t.Errorf("it is %+v with %+v, want %+v", got, *got.Schedule, want)
			}
		})
	}
	c.run(at(1, 5), 0)
	wantNext(at(2, 0).Time)
	c.Spec.TimeZone = new("Asia/Kolkata")
	wantNext(at(1, 30).Time)
	c.Spec.Suspend = new(true)
	wantNext(time.Time{})
}

func TestATypeThatHasBothFormsCountsAsItsDeployment(t *testing.T) {
	c := newClock()
	template := *c.Spec.JobTemplate.Spec.Template.DeepCopy()
	template.Labels[manifest.LabelVersion] = "v2"
	d := &appsv1.Deployment{ObjectMeta: c.ObjectMeta, Spec: appsv1.DeploymentSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: c.Labels}, Template: template}}
	d.UID, c.others = "deployment", append(c.others, d)
	c.read(t, at(0, 40), func(t *testing.T, r *Reader) {
		if got := onlyProcess(t, r); got.Version != "v2" || got.Schedule != nil {
			t.Errorf("it is %+v", got)
		}
		if got, want := r.Live("shop")["clock"], (history.Template{Version: "v2", Image: "shop:1", AlsoScheduled: true}); got != want {
			t.Errorf("it is to run %+v, want %+v", got, want)
		}
	})
}
