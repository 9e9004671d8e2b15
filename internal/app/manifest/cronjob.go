package manifest

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// CronJob returns that of a process with a schedule. No run overlaps another or is tried again. The last that
// has succeeded and the last that has failed are kept, for their logs.
func (o Options) CronJob(w spec.Workload) *batchv1.CronJob {
	name := WorkloadName(w.Namespace, w.AppType)
	pod := o.Pod(w, name, EnvSecretName(w.Namespace, w.Version))
	jobLabels := o.selector(w)
	jobLabels[LabelVersion] = w.Version
	return &batchv1.CronJob{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: w.Namespace, Labels: o.selector(w)},
		Spec: batchv1.CronJobSpec{
			Schedule: w.Schedule, TimeZone: new(w.TimeZone), ConcurrencyPolicy: batchv1.ForbidConcurrent,
			SuccessfulJobsHistoryLimit: new(int32(1)), FailedJobsHistoryLimit: new(int32(1)),
			JobTemplate: batchv1.JobTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: jobLabels},
				Spec: batchv1.JobSpec{
					BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: new(int64(w.RunTimeout)),
					Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
				},
			},
		},
	}
}
