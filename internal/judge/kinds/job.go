package kinds

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

func jobs() Kind { return Kind{"Job", "job", batchv1.SchemeGroupVersion.WithResource("jobs"), job} }

func job(object runtime.Object) Workload {
	job := object.(*batchv1.Job)
	state := State{Desired: int(podsWanted(job)), OnPodEnd: Retry}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete, c.Type == batchv1.JobSuccessCriteriaMet:
			state.Completed = true
		case (c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget) && c.Reason != "":
			state.Failure = jobFailure(c)
		}
	}
	workload, owner := controller(job, state), metav1.GetControllerOf(job)
	if owner != nil && owner.Kind == "CronJob" && (state.Completed || state.Failure != nil) {
		workload.FinishedRunAt = job.CreationTimestamp.Time
	}
	return workload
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
			Hint: "Raise activeDeadlineSeconds, or find out why its pods were slow.",
		}
	}
	return &judge.Failure{
		Reason: judge.NonZeroExit, Message: diagnose.WithDetail("the Job has given up ("+c.Reason+")", c.Message),
		Hint: "Its pods are gone, and their output with them. With restartPolicy Never, a Job keeps its failed pods.",
	}
}
