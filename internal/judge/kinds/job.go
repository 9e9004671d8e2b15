package kinds

import (
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Run is when a Job was created, and when it completed or gave up. EndedAt is zero until then.
type Run struct {
	CreatedAt, EndedAt time.Time
	// OfCronJob means that a CronJob has made it.
	OfCronJob bool
}

func jobs() Kind {
	return Kind{Name: "Job", ShortName: "job", Resource: batchv1.SchemeGroupVersion.WithResource("jobs"), Adapt: Job}
}

// Job is the Adapt of that kind.
func Job(object runtime.Object) Workload {
	job := object.(*batchv1.Job)
	spec, run := specOf("Job", job, &job.Spec.Template), &Run{CreatedAt: job.CreationTimestamp.Time}
	if owner := metav1.GetControllerOfNoCopy(job); owner != nil {
		run.OfCronJob = owner.Kind == "CronJob"
	}
	state := State{Desired: int(podsWanted(job)), OnPodEnd: Retry, Ends: true}
	state.Injected = func(container string) bool {
		return !slices.ContainsFunc(spec.Pod.Containers, func(c corev1.Container) bool { return c.Name == container })
	}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete, c.Type == batchv1.JobSuccessCriteriaMet:
			state.Completed, run.EndedAt = true, diagnose.Latest(run.CreatedAt, c.LastTransitionTime.Time)
		case (c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget) && c.Reason != "":
			state.Failure, run.EndedAt = jobFailure(c), diagnose.Latest(run.CreatedAt, c.LastTransitionTime.Time)
		}
	}
	// With a lost index it goes on with the others, and can succeed only by a success policy.
	lostIndex := firstIndex(ptr.Deref(job.Status.FailedIndexes, ""))
	if lostIndex != "" && !state.Completed && (state.Failure != nil || job.Spec.SuccessPolicy == nil) {
		state.Lost = "index " + lostIndex
		state.Failure = &judge.Failure{Reason: judge.NonZeroExit, Message: "its pods are gone", Hint: podsAreGone}
	}
	if status := job.Status; status.Active+status.Succeeded+status.Failed == 0 {
		state.BehindSince = snapshot.WrittenAt(job)
	}

	policy := job.Spec.PodFailurePolicy
	roleOf := func(pod *snapshot.Pod) Role {
		if ignores(policy, pod.Object) || state.Lost != "" && pod.Labels[batchv1.JobCompletionIndexAnnotation] != lostIndex {
			return Excused
		}
		return Current
	}
	workload := controller(job, spec, state, func(snapshot.Snapshot) func(*snapshot.Pod) Role { return roleOf })
	workload.Run = run
	return workload
}

// firstIndex takes a list such as "1,3-5".
func firstIndex(indexes string) string {
	if end := strings.IndexAny(indexes, ",-"); end >= 0 {
		return indexes[:end]
	}
	return indexes
}

// ignores reports whether the first rule that matches a failed pod says to ignore it. The policy may be nil.
func ignores(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) bool {
	if policy == nil {
		return false
	}
	at := slices.IndexFunc(policy.Rules, func(rule batchv1.PodFailurePolicyRule) bool {
		return hasExitCode(pod, rule.OnExitCodes) || slices.ContainsFunc(rule.OnPodConditions, func(wanted batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == wanted.Type && c.Status == wanted.Status })
		})
	})
	return at >= 0 && policy.Rules[at].Action == batchv1.PodFailurePolicyActionIgnore
}

func hasExitCode(pod *corev1.Pod, wanted *batchv1.PodFailurePolicyOnExitCodesRequirement) bool {
	return wanted != nil && slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		exit := c.State.Terminated
		return exit != nil && exit.ExitCode != 0 && ptr.Deref(wanted.ContainerName, c.Name) == c.Name &&
			slices.Contains(wanted.Values, exit.ExitCode) == (wanted.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
	})
}

// podsWanted returns how many pods a Job that has not finished wants to have now.
func podsWanted(job *batchv1.Job) int32 {
	switch parallelism := ptr.Deref(job.Spec.Parallelism, 1); {
	case ptr.Deref(job.Spec.Suspend, false) || parallelism == 0:
		return 0
	case job.Spec.Completions != nil:
		return max(min(parallelism, *job.Spec.Completions-job.Status.Succeeded), 1)
	case job.Status.Succeeded > 0:
		return max(job.Status.Active, 1) // Such a Job starts no further pod.
	default:
		return parallelism
	}
}

// jobFailure says why a Job has given up, from its condition alone.
func jobFailure(c batchv1.JobCondition) *judge.Failure {
	if c.Reason == batchv1.JobReasonDeadlineExceeded {
		return &judge.Failure{
			Reason: judge.TimedOut, Message: "the Job has run for longer than its activeDeadlineSeconds",
			Hint:         "That is the process's run_timeout. Kubernetes has removed the pod with its output, so to see why it is slow, start a run from the type.",
			ManifestHint: "Raise activeDeadlineSeconds, or find out why its pods were slow.",
		}
	}
	return &judge.Failure{
		Reason: judge.NonZeroExit, Message: diagnose.WithDetail("the Job has given up ("+c.Reason+")", c.Message),
		Hint: podsAreGone,
	}
}

const podsAreGone = "Its pods are gone, and their output with them. With restartPolicy Never, a Job keeps its failed pods."
