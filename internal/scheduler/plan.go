package scheduler

import (
	"cmp"
	"slices"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/release"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
)

// A key must go on replaying a request that an earlier podsvc has accepted. So where a new default
// makes a request read as something else, its fingerprint leaves out the field that says so.

// PlanDeploy returns the submission of a deploy.
func PlanDeploy(w spec.Workload) jobs.Submission {
	s := planWorkload(KindDeploy, w, rights.CreateDeployments, rights.UpdateDeployments)
	w.NoWatch = false
	s.Fingerprinted = spec.Encode(w.WithoutDefaultDrain())
	s.Lock, s.Supersede = &jobs.Lock{Name: w.AppType}, w.Supersede
	return s
}

// PlanCreate returns the submission of a bare pod.
func PlanCreate(w spec.Workload) jobs.Submission {
	return planWorkload(KindCreate, w, rights.CreatePods)
}

// PlanRun returns the submission of a one-off command.
func PlanRun(w spec.Workload) jobs.Submission {
	s := planWorkload(KindRun, w, rights.CreatePods)
	if w.From != "" {
		s = planWorkload(KindRun, w, rights.CreatePods, rights.GetDeployments)
	}
	w.Stdin = false // A pipeline that is run again may have another kind of standard input.
	w.RunTimeout = cmp.Or(w.RunTimeout, spec.DefaultRunTimeout)
	s.Command, s.Fingerprinted = w.ShownCommand(), spec.Encode(w)
	return s
}

// PlanRelease returns the submission of a release. It may take further rights, which depend on the app.
func PlanRelease(r spec.Release) jobs.Submission {
	s := planWholeApp(KindRelease, r.Namespace, r, rights.ToRelease(r, nil), r.Supersede)
	if s.Version, s.Image = r.Version, r.Image; r.Base != "" {
		return s
	}
	s.Steps, s.MayNeed = release.Steps(r), rights.OfAnyApp(r)
	if r.Command != nil {
		s.Command = r.Command.ShownCommand()
	}
	if r.HasDefaultCanary() {
		r.Canary = nil
	}
	r.Processes, r.Sent = slices.Clone(r.Processes), nil
	for i, process := range r.Processes {
		r.Processes[i] = process.WithoutDefaultDrain()
	}
	s.Fingerprinted = spec.Encode(r)
	return s
}

// PlanRollback returns the submission of a rollback.
func PlanRollback(r spec.Rollback) jobs.Submission {
	s := planWholeApp(KindRollback, r.Namespace, r, rights.ToRelease(spec.Release{Prune: r.Prune}, nil), r.Supersede)
	s.Version, s.Urgent = r.To, true
	return s
}

// PlanConfigChange returns the submission of a change of config.
func PlanConfigChange(c spec.ConfigChange) jobs.Submission {
	s := planWholeApp(KindConfig, c.Namespace, c, rights.ToRelease(spec.Release{}, nil), c.Supersede)
	s.Version = c.Version
	return s
}

// planWholeApp is for a job whose other steps follow once it has worked out its release.
func planWholeApp(kind, namespace string, request any, needed []string, supersede bool) jobs.Submission {
	s := plan(kind, namespace, "", request, needed...)
	s.Lock, s.Supersede, s.Steps, s.MayNeed = &jobs.Lock{}, supersede, release.FirstSteps(), rights.OfAnyContent()
	return s
}

// PlanScale returns the submission of a scale.
func PlanScale(r spec.Scale) jobs.Submission {
	s := plan(KindScale, r.Namespace, r.AppType, r, rights.ScaleDeployments)
	s.Replicas = new(r.Replicas)
	r.FailOnStuck = false
	s.Fingerprinted = spec.Encode(r)
	s.Lock, s.Supersede, s.Urgent = &jobs.Lock{Name: r.AppType}, r.Supersede, true
	return s
}

// PlanRestart returns the submission of a restart.
func PlanRestart(r spec.Restart) jobs.Submission {
	s := plan(KindRestart, r.Namespace, r.AppType, r, rights.UpdateDeployments)
	s.Lock, s.Supersede = &jobs.Lock{Name: r.AppType}, r.Supersede
	return s
}

// PlanTerminate returns the submission that removes a pod, a process type or an app.
func PlanTerminate(r spec.Terminate) jobs.Submission {
	s := plan(KindTerminate, r.Namespace, cmp.Or(r.Pod, r.AppType), r, rights.DeletePods)
	s.Urgent = true
	if r.Pod != "" {
		return s
	}
	s.Lock, s.Supersede, s.Rights = &jobs.Lock{Name: r.AppType}, r.Supersede, append(s.Rights, rights.DeleteDeployments)
	s.MayNeed = []string{rights.DeleteCronJobs}
	if r.All {
		s.Rights = append(s.Rights, rights.DeleteSecrets)
	}
	return s
}

// PlanWait returns the submission of a wait.
func PlanWait(r spec.Wait) jobs.Submission {
	s := plan(KindWait, r.Namespace, r.Labels[manifest.LabelType], r, rights.ListPods)
	s.Version = r.Labels[manifest.LabelVersion]
	return s
}

func planWorkload(kind string, w spec.Workload, needed ...string) jobs.Submission {
	if len(w.Envs) > 0 {
		needed = slices.Concat(needed, []string{rights.CreateSecrets, rights.UpdateSecrets})
	}
	s := plan(kind, w.Namespace, cmp.Or(w.Name, w.AppType), w, needed...)
	s.Version, s.Image = w.Version, w.Image
	return s
}

func plan(kind, namespace, target string, request any, needed ...string) jobs.Submission {
	return jobs.Submission{Kind: kind, Namespace: namespace, Target: target, Input: spec.Encode(request), Rights: needed}
}

// RightsToCancel returns what a caller must be allowed to do to cancel a job: all that it took to start it.
// Canceling a job that creates a pod deletes that pod, which anyone but the job's own caller must be allowed too.
func RightsToCancel(job *jobs.Record, caller string) []string {
	if slices.Contains(job.Rights, rights.CreatePods) && !slices.Contains(job.Rights, rights.DeletePods) && job.CreatedBy != caller {
		return append(slices.Clip(job.Rights), rights.DeletePods)
	}
	return job.Rights
}

// RightsToCancel implements jobs.Executor.
func (*Scheduler) RightsToCancel(job *jobs.Record, caller string) []string {
	return RightsToCancel(job, caller)
}
