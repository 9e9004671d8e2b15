package rig

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
)

// LeapDay is a schedule that is not due while a test runs.
const LeapDay = "0 0 29 2 *"

// ScheduledApp returns a release of these process types alone, each with the schedule LeapDay.
func (a *App) ScheduledApp(version string, types ...string) client.Release {
	r := a.WholeApp(version)
	clear(r.Processes)
	for _, appType := range types {
		r.Processes[appType] = client.Process{Schedule: LeapDay}
	}
	return r
}

// CronJobs returns the namespace's CronJobs.
func (a *App) CronJobs() []batchv1.CronJob {
	a.T.Helper()
	return Must(a.Kube.BatchV1().CronJobs(a.Name).List(a.T.Context(), metav1.ListOptions{}))(a.T).Items
}

// Schedules describes each CronJob, in the order of their names, as in "clock of v1 at 0 0 29 2 *".
func (a *App) Schedules() (described []string) {
	a.T.Helper()
	for _, cronJob := range a.CronJobs() {
		labels := cronJob.Spec.JobTemplate.Spec.Template.Labels
		described = append(described, labels["type"]+" of "+labels["version"]+" at "+cronJob.Spec.Schedule)
	}
	return described
}

// StartScheduledRun makes the Job of a process type's CronJob, as Kubernetes would when it is due.
func (a *App) StartScheduledRun(appType string) {
	a.T.Helper()
	cronJob := Must(a.Kube.BatchV1().CronJobs(a.Name).Get(a.T.Context(), a.Name+"-"+appType, metav1.GetOptions{}))(a.T)
	job := &batchv1.Job{ObjectMeta: cronJob.Spec.JobTemplate.ObjectMeta, Spec: cronJob.Spec.JobTemplate.Spec}
	job.Name = Name(appType)
	job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))}
	Must(a.Kube.BatchV1().Jobs(a.Name).Create(a.T.Context(), job, metav1.CreateOptions{}))(a.T)
}

// AwaitFailedRun waits until the status of an app that has only one process type names a problem, and returns that type's.
func (a *App) AwaitFailedRun() (process client.ProcessStatus) {
	a.T.Helper()
	Eventually(a.T, "the status shows that the run has failed", func() bool {
		status := Must(a.Client.GetStatusWithResponse(a.T.Context(), a.Name))(a.T).JSON200
		if status == nil || len(status.Processes) != 1 {
			return false
		}
		process = status.Processes[0]
		return process.Problem != nil && process.Problem.ExitCode != nil
	})
	return process
}
