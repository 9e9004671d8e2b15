package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/release"
)

// A key must go on replaying a request that an earlier podsvc has accepted. So where a new default
// makes a request read as something else, its fingerprint leaves out the field that says so.

// PlanDeploy returns the submission of a deploy.
func PlanDeploy(w spec.Workload) jobs.Submission {
	s := planWorkload(KindDeploy, w, createDeployments, updateDeployments)
	w.NoWatch = false
	s.Fingerprinted = spec.Encode(w.WithoutDefaultDrain())
	s.Lock, s.Supersede = &jobs.Lock{Name: w.AppType}, w.Supersede
	return s
}

// PlanCreate returns the submission of a bare pod.
func PlanCreate(w spec.Workload) jobs.Submission { return planWorkload(KindCreate, w, createPods) }

// PlanRun returns the submission of a one-off command.
func PlanRun(w spec.Workload) jobs.Submission {
	s := planWorkload(KindRun, w, createPods)
	if w.From != "" {
		s = planWorkload(KindRun, w, createPods, getDeployments)
	}
	w.Stdin = false // A pipeline that is run again may have another kind of standard input.
	s.Command, s.Fingerprinted = shownCommand(w), spec.Encode(w)
	return s
}

// shownCommand returns a run's command and arguments. Every finished job keeps them, so long ones end early in "…".
func shownCommand(w spec.Workload) []string {
	var words []string
	bytesLeft := 500
	for _, word := range slices.Concat(w.Command, w.Args) {
		if len(word) >= bytesLeft {
			return append(words, strings.ToValidUTF8(word[:bytesLeft], "")+"…")
		}
		words, bytesLeft = append(words, word), bytesLeft-len(word)-1
	}
	return words
}

// PlanRelease returns the submission of a release.
func PlanRelease(r spec.Release) jobs.Submission {
	s := planWholeApp(KindRelease, r.Namespace, r, r.Prune, r.Supersede)
	s.Version, s.Image, s.Steps = r.Version, r.Image, release.Steps(r)
	if r.Command != nil {
		s.Command = shownCommand(*r.Command)
	}
	if r.Command != nil || r.Verify != nil {
		s.Rights = append(s.Rights, createPods)
	}
	if r.HasDefaultCanary() {
		r.Canary = nil
	}
	r.Processes = slices.Clone(r.Processes)
	for i, process := range r.Processes {
		r.Processes[i] = process.WithoutDefaultDrain()
	}
	s.Fingerprinted = spec.Encode(r)
	return s
}

// PlanRollback returns the submission of a rollback. Its other steps follow once it has chosen its release.
func PlanRollback(r spec.Rollback) jobs.Submission {
	s := planWholeApp(KindRollback, r.Namespace, r, r.Prune, r.Supersede)
	s.Version, s.Steps = r.To, release.RollbackSteps()
	s.Urgent = true
	return s
}

func planWholeApp(kind, namespace string, request any, prune, supersede bool) jobs.Submission {
	s := plan(kind, namespace, "", request, createDeployments, updateDeployments, createSecrets, updateSecrets, deleteSecrets)
	s.Lock, s.Supersede = &jobs.Lock{}, supersede
	if prune {
		s.Rights = append(s.Rights, deletePods, deleteDeployments)
	}
	return s
}

// PlanScale returns the submission of a scale.
func PlanScale(r spec.Scale) jobs.Submission {
	s := plan(KindScale, r.Namespace, r.AppType, r, scaleDeployments)
	s.Replicas = new(r.Replicas)
	r.FailOnStuck = false
	s.Fingerprinted = spec.Encode(r)
	s.Lock, s.Supersede, s.Urgent = &jobs.Lock{Name: r.AppType}, r.Supersede, true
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
	s := plan(KindTerminate, r.Namespace, cmp.Or(r.Pod, r.AppType), r, deletePods)
	s.Urgent = true
	if r.Pod != "" {
		return s
	}
	s.Lock, s.Supersede, s.Rights = &jobs.Lock{Name: r.AppType}, r.Supersede, append(s.Rights, deleteDeployments)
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
	return jobs.Submission{Kind: kind, Namespace: namespace, Target: target, Input: spec.Encode(request), Rights: rights}
}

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
