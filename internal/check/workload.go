package check

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// workload is one object to check, with the goal that it is well.
type workload struct {
	kind Kind
	meta *snapshot.Meta
	goal assess.Goal
	// own is the object itself, if it is of a kind that a snapshot holds.
	own snapshot.Object
	// finishedRunOfCronJob is when a CronJob's Job that has finished was created; zero for all else.
	finishedRunOfCronJob time.Time
}

func ofDeployment(d *appsv1.Deployment) workload {
	trimmed := snapshot.TrimDeployment(d)
	return workload{kind: Deployment, meta: &trimmed.Meta, goal: assess.Well(d.UID, assess.JobWait{}), own: trimmed}
}

func ofPod(pod *snapshot.Pod) workload {
	return workload{kind: Pod, meta: &pod.Meta, goal: assess.PodWell(pod.UID, assess.JobWait{}), own: pod}
}

func ofStatefulSet(set *appsv1.StatefulSet) workload {
	c := controllerOf(set, ptr.Deref(set.Spec.Replicas, 1))
	toUpdate := c.Desired
	if update := set.Spec.UpdateStrategy; update.Type == appsv1.OnDeleteStatefulSetStrategyType {
		toUpdate = 0
	} else if update.RollingUpdate != nil {
		toUpdate -= ptr.Deref(update.RollingUpdate.Partition, 0)
	}
	c.Updating = set.Status.ObservedGeneration < set.Generation || set.Status.UpdatedReplicas < toUpdate
	return workload{kind: StatefulSet, meta: &c.Meta, goal: assess.ControllerWell(c)}
}

func ofDaemonSet(set *appsv1.DaemonSet) workload {
	c := controllerOf(set, set.Status.DesiredNumberScheduled)
	c.Updating = set.Status.ObservedGeneration < set.Generation ||
		set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && set.Status.UpdatedNumberScheduled < c.Desired
	return workload{kind: DaemonSet, meta: &c.Meta, goal: assess.ControllerWell(c)}
}

func ofJob(job *batchv1.Job) workload {
	wanted := ptr.Deref(job.Spec.Parallelism, 1)
	if completions := job.Spec.Completions; completions != nil {
		wanted = max(min(wanted, *completions-job.Status.Succeeded), 1)
	} else if job.Status.Succeeded > 0 {
		wanted = max(job.Status.Active, 1) // Such a Job starts no further pod.
	}
	if ptr.Deref(job.Spec.Suspend, false) || ptr.Deref(job.Spec.Parallelism, 1) == 0 {
		wanted = 0
	}
	trimmed := snapshot.Job{Controller: controllerOf(job, wanted)}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete, c.Type == batchv1.JobSuccessCriteriaMet:
			trimmed.Complete = true
		case c.Type == batchv1.JobFailed, c.Type == batchv1.JobFailureTarget:
			trimmed.FailureReason, trimmed.FailureMessage = c.Reason, c.Message
		}
	}
	w := workload{kind: Job, meta: &trimmed.Meta, goal: assess.JobWell(trimmed)}
	if owner := metav1.GetControllerOf(job); owner != nil && owner.Kind == "CronJob" && (trimmed.Complete || trimmed.FailureReason != "") {
		w.finishedRunOfCronJob = trimmed.Created
	}
	return w
}

func controllerOf(object metav1.Object, desired int32) snapshot.Controller {
	c := snapshot.Controller{Created: object.GetCreationTimestamp().Time, Desired: desired}
	c.Namespace, c.Name, c.UID = object.GetNamespace(), object.GetName(), object.GetUID()
	if owner := metav1.GetControllerOf(object); owner != nil {
		c.Owner = owner.UID
	}
	return c
}
