// Package rights names what a job's caller would need in order to do the same thing directly.
package rights

import (
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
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
)

// ToRelease returns the rights that a release takes. One that is yet to be worked out may take more.
func ToRelease(r spec.Release) []string {
	needed := []string{CreateDeployments, UpdateDeployments, CreateSecrets, UpdateSecrets, DeleteSecrets}
	if r.Prune {
		needed = append(needed, DeletePods, DeleteDeployments)
	}
	if len(r.Commands()) > 0 {
		needed = append(needed, CreatePods)
	}
	return needed
}

// OfAnyContent returns those that a release can take for the sake of what it inherits.
func OfAnyContent() []string { return []string{CreatePods} }

// OfQueuedJobs returns every right that a job with a lock can take, and so canceling one.
func OfQueuedJobs() []string {
	return []string{CreateDeployments, UpdateDeployments, ScaleDeployments, DeleteDeployments, CreatePods, DeletePods, CreateSecrets, UpdateSecrets, DeleteSecrets}
}

// Lacking returns those of the needed rights that are in none of the lists.
func Lacking(needed []string, held ...[]string) []string {
	all := slices.Concat(held...)
	return slices.DeleteFunc(slices.Clone(needed), func(right string) bool { return slices.Contains(all, right) })
}
