package assess

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// BuildOf returns the build that a trimmed pod's app runs, once its node has said so.
func BuildOf(pod *corev1.Pod) build.Build { return build.FromImageID(diagnose.AppStatus(pod).ImageID) }

// Builds returns the builds of a Deployment's pods that have the template with this hash.
// The first is the one that serves: that of the oldest pod that is ready, if one is.
func Builds(objects snapshot.Snapshot, deployment types.UID, template string) (builds []build.Build) {
	ready, others := podsOfTemplate(objects, deployment, template)
	slices.SortFunc(ready, oldestFirst)
	slices.SortFunc(others, oldestFirst)
	for _, pod := range slices.Concat(ready, others) {
		if own := BuildOf(pod.Object); own.Known() && !slices.Contains(builds, own) {
			builds = append(builds, own)
		}
	}
	return builds
}

// ServingBuild returns the first of Builds, or none.
func ServingBuild(objects snapshot.Snapshot, deployment types.UID, template string) build.Build {
	if builds := Builds(objects, deployment, template); len(builds) > 0 {
		return builds[0]
	}
	return build.Build{}
}

// OnlyBuild adds to a rollout's goal that no pod of the Deployment's present template runs another build than this.
func OnlyBuild(goal Goal, deployment types.UID, wanted build.Build) Goal {
	return goal.amended(func(s *State, r *Result) {
		d := s.Objects.Deployments[deployment]
		if d == nil {
			return
		}
		var wrong *Pod
		for _, pod := range s.Pods {
			rs, owner := s.Objects.OwnerOf(pod.Pod)
			isNew := owner == d.UID && rs.Template == d.Template && pod.State != diagnose.Terminating
			if isNew && BuildOf(pod.Object).Differs(wanted) && (wrong == nil || pod.Name < wrong.Name) {
				wrong = pod
			}
		}
		if wrong != nil {
			// Whatever else is wrong with the pod may only follow from this.
			r.Met, r.Cause, r.Fatal, r.waitsForRoom = false, nil, false, false
			r.fail(&judge.Failure{
				Reason:  judge.ImageChanged,
				Message: fmt.Sprintf("pod %s runs %s as %s, but %s ran %s", wrong.Name, d.Image, BuildOf(wrong.Object).Digest, d.Version, wanted.Digest),
				Hint:    "The tag now stands for another build, and the earlier one cannot be pulled by its digest. Give the earlier build its tag back, or release it under a new version.",
			}, wrong)
		}
	})
}

// BuildKnown is the goal that a bare pod's node has said which build its image is, whether or not that starts.
func BuildKnown(ref snapshot.PodRef, found *build.Build, limits judge.WaitLimits) Goal {
	return startGoal(limits, 0, func(s *State) Result {
		r, pod := assessPod(s, ref)
		r.Stage, r.Pending = r.startingStage(), "the image not pulled"
		if pod == nil {
			return r
		}
		*found = BuildOf(pod.Object)
		if found.Known() {
			return Result{Met: true}
		}
		return r
	})
}
