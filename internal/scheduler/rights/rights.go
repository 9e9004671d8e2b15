// Package rights names what a job's caller would need in order to do the same thing directly.
package rights

import (
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

// Each right is written "verb resource[.group][/subresource]", and stored so.
const (
	GetDeployments    = "get deployments.apps"
	CreateDeployments = "create deployments.apps"
	UpdateDeployments = "update deployments.apps"
	ScaleDeployments  = "update deployments.apps/scale"
	DeleteDeployments = "delete deployments.apps"
	CreatePods        = "create pods"
	DeletePods        = "delete pods"
	ListPods          = "list pods"
	CreateSecrets     = "create secrets"
	UpdateSecrets     = "update secrets"
	DeleteSecrets     = "delete secrets"
	CreateCronJobs    = "create cronjobs.batch"
	UpdateCronJobs    = "update cronjobs.batch"
	DeleteCronJobs    = "delete cronjobs.batch"
)

// ToRelease returns the rights that a release takes, in an app whose process types are live. One that is yet to be worked out may take more.
func ToRelease(r spec.Release, live map[string]history.Template) []string {
	needed := []string{CreateDeployments, UpdateDeployments, CreateSecrets, UpdateSecrets, DeleteSecrets}
	var removesDeployment, removesSchedule bool
	for appType, template := range live {
		// A type that changes between scheduled and always running is removed as what it was.
		switch process := r.Process(appType); {
		case process != nil && process.Schedule != "":
			removesDeployment = removesDeployment || !template.Scheduled
		case process != nil || r.Prune:
			removesSchedule = removesSchedule || hasCronJob(template)
		}
	}
	if r.Prune || removesDeployment {
		needed = append(needed, DeletePods, DeleteDeployments)
	}
	if len(r.Commands()) > 0 {
		needed = append(needed, CreatePods)
	}
	if len(r.Scheduled()) > 0 {
		needed = append(needed, CreateCronJobs, UpdateCronJobs)
	}
	if len(r.Scheduled()) > 0 || removesSchedule {
		needed = append(needed, DeleteCronJobs)
	}
	return needed
}

// ToTerminate returns what it takes to remove a process type or, for "", the app, beyond what that always takes.
func ToTerminate(appType string, live map[string]history.Template) []string {
	for name, template := range live {
		if hasCronJob(template) && (appType == "" || appType == name) {
			return []string{DeleteCronJobs}
		}
	}
	return nil
}

func hasCronJob(template history.Template) bool { return template.Scheduled || template.AlsoScheduled }

// OfAnyApp returns those that a release can take for the sake of what the app runs when its turn comes.
func OfAnyApp(r spec.Release) []string {
	if len(r.Scheduled()) > 0 {
		return []string{DeletePods, DeleteDeployments}
	}
	return []string{DeleteCronJobs}
}

// OfAnyContent returns those that it can take if its content is not known yet either.
func OfAnyContent() []string {
	return []string{CreatePods, DeletePods, DeleteDeployments, CreateCronJobs, UpdateCronJobs, DeleteCronJobs}
}

// OfQueuedJobs returns every right that a job with a lock can take, and so canceling one.
func OfQueuedJobs() []string {
	return append([]string{CreateDeployments, UpdateDeployments, ScaleDeployments, CreateSecrets, UpdateSecrets, DeleteSecrets}, OfAnyContent()...)
}

// Require fails as Rejected if a job has turned out to take rights that its caller was not found to have when it was accepted.
func Require(job *jobs.Record, needed []string) error {
	lacking := Lacking(needed, job.Rights, job.CallerRights)
	if len(lacking) == 0 {
		return nil
	}
	return &judge.Failure{
		Reason: judge.Rejected, Message: "the job has turned out to take rights that its caller lacked: " + strings.Join(lacking, ", "),
		Hint: "The app has changed since the job was accepted. Send the request again, as someone who has those rights.",
	}
}

// Lacking returns those of the needed rights that are in none of the lists.
func Lacking(needed []string, held ...[]string) []string {
	all := slices.Concat(held...)
	return slices.DeleteFunc(slices.Clone(needed), func(right string) bool { return slices.Contains(all, right) })
}
