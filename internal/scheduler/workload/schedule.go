package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	typedbatchv1 "k8s.io/client-go/kubernetes/typed/batch/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/kube"
)

// cacheLag is how long a writer waits for the cache to show what it has done to a CronJob.
const cacheLag = 5 * time.Second

// ReplacedSchedule is what a job has found before it wrote a CronJob. Its JSON is part of the record format.
type ReplacedSchedule struct {
	// Spec is nil if there was none.
	Spec *batchv1.CronJobSpec `json:"spec,omitempty"`
}

// Schedule writes one process type's CronJob. Each write returns once the cache shows it, so the next job need not read the CronJobs live.
type Schedule struct {
	name, appType string
	writer        Writer
	retry         retrier
}

// Schedule returns the writer of a process type.
func (w Writer) Schedule(appType string, limits judge.WaitLimits) Schedule {
	return Schedule{manifest.WorkloadName(w.namespace, appType), appType, w, retrier{w, appType, limits}}
}

func (w Writer) cronJobs() typedbatchv1.CronJobInterface {
	return w.cluster.Client.BatchV1().CronJobs(w.namespace)
}

// get returns nil if there is none.
func (s Schedule) get(ctx context.Context) (*batchv1.CronJob, error) {
	live, err := s.writer.cronJobs().Get(ctx, s.name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreGone(err)
	}
	return live, nil
}

// Check returns the failure with which Apply, or the creation of a run's pod, would be refused. It makes only dry runs.
func (s Schedule) Check(ctx context.Context, process spec.Workload) error {
	w := s.writer
	if !w.cluster.Cache.KnowsSchedules(w.namespace) {
		return &judge.Failure{
			Reason: judge.Rejected, Message: "podsvc's own account may not list CronJobs and Jobs in namespace " + w.namespace,
			Hint: "Have podsvc's operator upgrade its chart, or grant it the rights that the chart does.",
		}
	}
	return s.retry.do(ctx, func(ctx context.Context) error {
		wanted := w.cluster.Manifest.CronJob(process)
		admitted, err := s.put(ctx, wanted, []string{metav1.DryRunAll})
		if isByWebhook(err) && len(process.Envs) > 0 {
			// The env Secret does not exist yet, and the webhook may have looked for it.
			dropEnvSecret(&wanted.Spec.JobTemplate.Spec.Template.Spec, manifest.EnvSecretName(w.namespace, process.Version))
			admitted, err = s.put(ctx, wanted, []string{metav1.DryRunAll})
		}
		if err != nil {
			return err
		}
		const minutes = "-29000000" // A Job is named after the minute in which it is due.
		owner := metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: s.name + minutes}
		return w.ignoreFullQuota(w.checkPod(ctx, podOf(owner, &admitted.Spec.JobTemplate.Spec.Template, types.UID(w.jobID))))
	})
}

// Replaced reads what Apply would replace. Save that first.
func (s Schedule) Replaced(ctx context.Context) (ReplacedSchedule, error) {
	live, err := retried(ctx, s.retry, s.get)
	if live == nil {
		return ReplacedSchedule{}, err
	}
	return ReplacedSchedule{&live.Spec}, nil
}

// Apply creates or updates the CronJob. One that someone has suspended stays so.
func (s Schedule) Apply(ctx context.Context, process spec.Workload) error {
	written, err := retried(ctx, s.retry, func(ctx context.Context) (*batchv1.CronJob, error) {
		return s.put(ctx, s.writer.cluster.Manifest.CronJob(process), nil)
	})
	if err == nil {
		s.awaitCache(ctx, written)
	}
	return err
}

func (s Schedule) put(ctx context.Context, wanted *batchv1.CronJob, dryRun []string) (*batchv1.CronJob, error) {
	w := s.writer
	live, err := s.get(ctx)
	switch {
	case err != nil:
		return nil, err
	case live == nil:
		w.stamp(&wanted.ObjectMeta)
		written, err := w.cronJobs().Create(ctx, wanted, metav1.CreateOptions{DryRun: dryRun})
		if apierrors.IsAlreadyExists(err) {
			err = raced(err)
		}
		return written, err
	case !w.cluster.Cache.Covers(live):
		return nil, &judge.Failure{
			Reason: judge.AlreadyExists, Message: fmt.Sprintf("CronJob %s exists, and lacks the label %s", s.name, w.cluster.Cache.LabelSelector(nil)),
			Hint: "Remove that CronJob, or give the process another name.",
		}
	case live.DeletionTimestamp != nil:
		return nil, &judge.Failure{
			Reason: judge.AlreadyExists, Fails: judge.AfterConfigGrace, Message: fmt.Sprintf("CronJob %s is still being deleted", s.name),
			Hint: "Wait until it is gone; a finalizer is holding it.",
		}
	}
	maps.Copy(live.Labels, wanted.Labels)
	w.stamp(&live.ObjectMeta)
	return s.update(ctx, live, wanted.Spec, dryRun)
}

func (s Schedule) update(ctx context.Context, live *batchv1.CronJob, next batchv1.CronJobSpec, dryRun []string) (*batchv1.CronJob, error) {
	next.Suspend = live.Spec.Suspend
	live.Spec = next
	written, err := s.writer.cronJobs().Update(ctx, live, metav1.UpdateOptions{DryRun: dryRun})
	return written, retryIfNotFound(err)
}

// Restore takes Apply back, if that has written the CronJob. It reports whether it had.
func (s Schedule) Restore(ctx context.Context, replaced ReplacedSchedule) (restored bool, err error) {
	w := s.writer
	var now *batchv1.CronJob
	err = s.retry.do(ctx, func(ctx context.Context) (err error) {
		if now, err = s.get(ctx); now == nil || !w.stamped(&now.ObjectMeta) {
			return err
		}
		if restored = true; replaced.Spec == nil {
			uid := now.UID
			now = nil
			return ignoreGone(w.cronJobs().Delete(ctx, s.name, deleteOptions(uid)))
		}
		delete(now.Annotations, judge.AnnotationJob)
		now, err = s.update(ctx, now, *replaced.Spec, nil)
		return err
	})
	if err == nil && restored {
		s.awaitCache(ctx, now)
	}
	return restored, err
}

// Remove deletes the CronJob with its runs, if the process type has one.
func (s Schedule) Remove(ctx context.Context) error {
	return s.retry.do(ctx, func(ctx context.Context) error { return s.writer.removeSchedules(ctx, s.appType) })
}

// removeSchedules is one attempt of Remove, for a process type or, given "", for the whole app.
func (w Writer) removeSchedules(ctx context.Context, appType string) error {
	for _, cached := range appcache.Schedules(w.cluster.Cache, w.namespace, appType) {
		if err := ignoreGone(w.cronJobs().Delete(ctx, cached.Metadata().Name, deleteOptions(cached.Metadata().UID))); err != nil {
			return err
		}
		w.Schedule(cached.AppType, judge.WaitLimits{}).awaitCache(ctx, nil)
	}
	return nil
}

// awaitCache takes the CronJob as it was written, or nil if it was deleted. It gives up after a while, since the write is made in any case.
func (s Schedule) awaitCache(ctx context.Context, written *batchv1.CronJob) {
	_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, cacheLag, true, func(context.Context) (bool, error) {
		cached := appcache.Schedules(s.writer.cluster.Cache, s.writer.namespace, s.appType)
		return written == nil && len(cached) == 0 ||
			written != nil && len(cached) > 0 && cached[0].Metadata().Revision >= kube.Revision(written.ResourceVersion), nil
	})
}

// scheduleOf names a CronJob, or a Job of one that has not ended, whose pods have a version's variables. It returns "" for none.
func (w Writer) scheduleOf(version string) string {
	selector := appcache.ProcessType(w.namespace, "")
	selector.Labels[manifest.LabelVersion] = version
	var users []string
	for _, object := range w.cluster.Cache.Snapshot(selector).Workloads {
		if schedule, is := object.(*appcache.Schedule); is && !schedule.Deleting {
			users = append(users, "CronJob "+object.Metadata().Name)
		} else if job, is := object.(kinds.Workload); is && job.Run.EndedAt.IsZero() && !job.Deleting {
			users = append(users, "Job "+object.Metadata().Name)
		}
	}
	if len(users) == 0 {
		return ""
	}
	return slices.Min(users)
}

// servingTemplate returns the template that a process type runs, whether or not it has a schedule, and names the object that has it.
func (w Writer) servingTemplate(ctx context.Context, appType string, limits judge.WaitLimits) (*corev1.PodTemplateSpec, string, error) {
	d, err := w.Deployment(appType, limits, nil).getServing(ctx)
	if err == nil {
		return &d.Spec.Template, "Deployment " + d.Name, nil
	}
	if !judge.HasReason(err, judge.NotFound) || len(appcache.Schedules(w.cluster.Cache, w.namespace, appType)) == 0 {
		return nil, "", err
	}
	live, readErr := w.Schedule(appType, limits).get(ctx)
	if live == nil {
		return nil, "", cmp.Or(readErr, err)
	}
	return &live.Spec.JobTemplate.Spec.Template, "CronJob " + live.Name, nil
}
