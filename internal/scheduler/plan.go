package scheduler

import (
	"cmp"
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jsonrest"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// The kinds of job.
const (
	KindDeploy    = "deploy"
	KindScale     = "scale"
	KindRestart   = "restart"
	KindTerminate = "terminate"
	KindCreate    = "create"
	KindRun       = "run"
	KindWait      = "wait"
)

// A submission's Rights are what its caller would need to do the same thing
// directly. Each is written "verb resource[.group][/subresource]", and stored so.
const (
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
// Canceling a run or a create deletes a pod, which anyone but the job's own caller must be allowed too.
func RightsToCancel(job *jobs.Record, caller string) []string {
	if (job.Kind == KindRun || job.Kind == KindCreate) && job.CreatedBy != caller {
		return append(slices.Clip(job.Rights), deletePods)
	}
	return job.Rights
}

// RightsOfQueuedJobs returns every right that a job with a lock can take, and so canceling one.
func RightsOfQueuedJobs() []string {
	return []string{createDeployments, updateDeployments, scaleDeployments, deleteDeployments, deletePods, createSecrets, updateSecrets, deleteSecrets}
}

// PlanDeploy returns the submission of a deploy.
func PlanDeploy(w spec.Workload) jobs.Submission {
	s := planWorkload(KindDeploy, w, createDeployments, updateDeployments)
	s.Lock, s.Supersede = &jobs.Lock{Name: w.AppType}, w.Supersede
	return s
}

// PlanCreate returns the submission of a bare pod.
func PlanCreate(w spec.Workload) jobs.Submission { return planWorkload(KindCreate, w, createPods) }

// PlanRun returns the submission of a one-off command.
func PlanRun(w spec.Workload) jobs.Submission { return planWorkload(KindRun, w, createPods) }

// PlanScale returns the submission of a scale.
func PlanScale(r spec.Scale) jobs.Submission {
	s := plan(KindScale, r.Namespace, r.AppType, r, scaleDeployments)
	s.Lock, s.Supersede = &jobs.Lock{Name: r.AppType}, r.Supersede
	return s
}

// PlanRestart returns the submission of a restart.
func PlanRestart(r spec.Restart) jobs.Submission {
	s := plan(KindRestart, r.Namespace, r.AppType, r, updateDeployments)
	s.Lock, s.Supersede = &jobs.Lock{Name: r.AppType}, r.Supersede
	return s
}

// PlanTerminate returns the submission that removes a pod, a process type or an app.
func PlanTerminate(r spec.Terminate) jobs.Submission {
	if r.Pod != "" {
		return plan(KindTerminate, r.Namespace, r.Pod, r, deletePods)
	}
	s := plan(KindTerminate, r.Namespace, r.AppType, r, deletePods, deleteDeployments)
	s.Lock, s.Supersede = &jobs.Lock{Name: r.AppType}, r.Supersede
	if r.All {
		s.Rights = append(s.Rights, deleteSecrets)
	}
	return s
}

// PlanWait returns the submission of a wait.
func PlanWait(r spec.Wait) jobs.Submission {
	s := plan(KindWait, r.Namespace, r.Labels[manifest.LabelType], r, listPods)
	s.Version = r.Labels[manifest.LabelVersion]
	return s
}

func planWorkload(kind string, w spec.Workload, rights ...string) jobs.Submission {
	if len(w.Envs) > 0 {
		rights = slices.Concat(rights, []string{createSecrets, updateSecrets})
	}
	s := plan(kind, w.Namespace, cmp.Or(w.Name, w.AppType), w, rights...)
	s.Version, s.Image = w.Version, w.Image
	return s
}

func plan(kind, namespace, target string, request any, rights ...string) jobs.Submission {
	input, _ := jsonrest.Marshal(request, nil) // The types of package spec always encode.
	return jobs.Submission{Kind: kind, Namespace: namespace, Target: target, Input: input, Rights: rights}
}
