package scheduler

import (
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
)

// A submission's Rights are what its caller would need to do the same thing
// directly. Each is written "verb resource[.group][/subresource]", and stored so.
const (
	getDeployments    = "get deployments.apps"
	createDeployments = "create deployments.apps"
	updateDeployments = "update deployments.apps"
	scaleDeployments  = "update deployments.apps/scale"
	deleteDeployments = "delete deployments.apps"
	createPods        = "create pods"
	deletePods        = "delete pods"
	listPods          = "list pods"
	createSecrets     = "create secrets"
	updateSecrets     = "update secrets"
	deleteSecrets     = "delete secrets"
)

// RightsToCancel returns what a caller must be allowed to do to cancel a job: all that it took to start it.
// Canceling a job that creates a pod deletes that pod, which anyone but the job's own caller must be allowed too.
func RightsToCancel(job *jobs.Record, caller string) []string {
	if slices.Contains(job.Rights, createPods) && !slices.Contains(job.Rights, deletePods) && job.CreatedBy != caller {
		return append(slices.Clip(job.Rights), deletePods)
	}
	return job.Rights
}

// RightsToCancel implements jobs.Executor.
func (*Scheduler) RightsToCancel(job *jobs.Record, caller string) []string {
	return RightsToCancel(job, caller)
}

// RightsOfQueuedJobs returns every right that a job with a lock can take, and so canceling one.
func RightsOfQueuedJobs() []string {
	return []string{createDeployments, updateDeployments, scaleDeployments, deleteDeployments, createPods, deletePods, createSecrets, updateSecrets, deleteSecrets}
}
