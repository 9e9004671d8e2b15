package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Check returns the cause for which Apply, or the creation of a pod, would be refused. It makes
// only dry runs. It also returns the Deployment that Apply would write, and the one that it would replace, or nil.
func (d *Deployment) Check(ctx context.Context, request spec.Workload) (admitted, live *appsv1.Deployment, err error) {
	w := d.writer
	err = d.retry.do(ctx, func(ctx context.Context) (err error) {
		wanted := d.manifest(request)
		admitted, live, err = d.checkWrite(ctx, request, wanted)
		if isByWebhook(err) && len(request.Envs) > 0 {
			// The env Secret does not exist yet, and the webhook may have looked for it.
			dropEnvSecret(&wanted.Spec.Template.Spec, manifest.EnvSecretName(w.namespace, request.Version))
			admitted, live, err = d.checkWrite(ctx, request, wanted)
		}
		if err != nil {
			if admitted, err = wanted, w.ignoreFullQuota(err); err != nil {
				return err
			}
		}
		err = w.checkPod(ctx, admitted)
		if err != nil && snapshot.Replicas(admitted) == 0 && diagnose.ExceedsWholeQuota(err.Error()) {
			return nil // No such pod is asked for.
		}
		return w.ignoreFullQuota(err)
	})
	return admitted, live, err
}

func (d *Deployment) checkWrite(ctx context.Context, request spec.Workload, wanted *appsv1.Deployment) (admitted, live *appsv1.Deployment, err error) {
	if w := d.writer; w.cluster.Cache.Deployment(w.namespace, d.Name) == nil {
		admitted, err = w.deployments().Create(ctx, wanted, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !apierrors.IsAlreadyExists(err) {
			return admitted, nil, err
		}
	}
	return d.checkUpdate(ctx, request, wanted)
}

func (d *Deployment) checkUpdate(ctx context.Context, request spec.Workload, wanted *appsv1.Deployment) (admitted, live *appsv1.Deployment, err error) {
	if live, err = d.get(ctx); err != nil {
		return nil, nil, retryIfNotFound(err)
	}
	if err := d.checkAdoptable(live, wanted); err != nil {
		return nil, nil, err
	}
	next := merge(live, wanted, request.Annotations)
	next.ResourceVersion = "" // Nothing is stored, so a change of the status meanwhile need not make it fail.
	admitted, err = d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return nil, live, retryIfNotFound(err)
	}
	return admitted, live, droppedFrom(live, admitted).refusal(d.Name)
}

// ignoreFullQuota drops the refusal of a quota that is merely full, since there may be room by the time of the write.
func (w Writer) ignoreFullQuota(err error) error {
	if err == nil {
		return nil
	}
	if cause := w.causeOf(err); cause != nil && cause.Reason == judge.QuotaExceeded && !diagnose.ExceedsWholeQuota(cause.Message) {
		return nil
	}
	return err
}

// Objects reads the app's Deployments, ReplicaSets and pods live.
func (a App) Objects(ctx context.Context) (snapshot.Snapshot, error) {
	view := a.writer.cluster.Cache.Open(appcache.ProcessType(a.writer.namespace, ""))
	defer view.Close()
	err := a.retry.do(ctx, view.Refresh)
	return view.Sync(), err
}
