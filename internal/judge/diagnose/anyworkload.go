package diagnose

import (
	"regexp"
	"strings"

	"github.com/podsvc/podsvc/internal/judge"
)

// onlyOfPodsvc matches the sentences and asides of hints that hold only for podsvc's own requests.
var onlyOfPodsvc = regexp.MustCompile(` (podsvc can|A buildpack app|If it is the release's own|It is run by /bin/bash).*| \((deploy_timeout|lifecycle_post_start)\)`)

// HintForAnyWorkload rewords a hint for a workload that podsvc has not made: its fields are those of Kubernetes.
func HintForAnyWorkload(hint string) string {
	return strings.NewReplacer(
		"Ask for less cpu or memory, check that some node has the labels that the app asks for (tags)",
		"Ask for fewer resources, check that some node meets the pod's selector, affinity and tolerations",
		"or scale the process type to 0 before you deploy it", "or the Recreate strategy",
		"and use a one-off run for", "and use a Job for",
		"podsvc left their change as it is. Send the request again if it is still wanted.", "Check again, to get the verdict on their change.",
		"image_pull_policy", "imagePullPolicy", "image_pull_secret_name", "imagePullSecrets",
		"(restricted)", "(securityContext)", "run_as_user", "runAsUser", "the request", "the manifest",
	).Replace(onlyOfPodsvc.ReplaceAllString(hint, ""))
}

// JobFailure returns the cause for a Kubernetes Job that has given up, from its condition alone.
func JobFailure(reason, message string) *judge.Failure {
	if reason == "DeadlineExceeded" {
		return timedOut("Raise activeDeadlineSeconds, or find out why its pods were slow.", "the Job has run for longer than its activeDeadlineSeconds")
	}
	return &judge.Failure{
		Reason: judge.NonZeroExit, Message: withDetail("the Job has given up ("+reason+")", message),
		Hint: "Its pods are gone, and their output with them. With restartPolicy Never, a Job keeps its failed pods.",
	}
}
