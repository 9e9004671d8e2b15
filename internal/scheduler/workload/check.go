package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// Check returns the cause for which Apply, or the creation of a pod, would be refused. It makes
// only dry runs. It also returns the Deployment that Apply would replace, or nil.
func (d *Deployment) Check(ctx context.Context, request spec.Workload) (live *appsv1.Deployment, err error) {
	w, dryRun := d.writer, []string{metav1.DryRunAll}
	err = d.retry.do(ctx, func(ctx context.Context) (err error) {
		wanted := w.cluster.Manifest.Deployment(request)
		var admitted *appsv1.Deployment
		if live = nil; w.cluster.Cache.Deployment(w.namespace, d.Name) == nil {
			admitted, err = w.deployments().Create(ctx, wanted, metav1.CreateOptions{DryRun: dryRun})
		}
		if admitted == nil || apierrors.IsAlreadyExists(err) {
			admitted, live, err = d.checkUpdate(ctx, request, wanted)
		}
		if err != nil {
			if admitted, err = wanted, w.ignoreFullQuota(err); err != nil {
				return err
			}
		}
		_, err = w.pods().Create(ctx, podOfReplicaSet(admitted, types.UID(w.jobID)), metav1.CreateOptions{DryRun: dryRun})
		if err != nil && snapshot.Replicas(admitted) == 0 && diagnose.ExceedsWholeQuota(err.Error()) {
			return nil // No such pod is asked for.
		}
		return w.ignoreFullQuota(err)
	})
	return live, err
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
	return admitted, live, retryIfNotFound(err)
}

// podOfReplicaSet returns a pod as a Deployment's ReplicaSet would create it, since some policies forbid bare pods.
// That ReplicaSet does not exist yet, so its hash and its UID are made up.
func podOfReplicaSet(d *appsv1.Deployment, owner types.UID) *corev1.Pod {
	const hash = "5d8f7c9b64"
	template := d.Spec.Template.DeepCopy()
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	return &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: d.Name + "-" + hash + "-", Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: d.Name + "-" + hash, UID: owner, Controller: new(true)}},
	}}
}

// ignoreFullQuota drops the refusal of a quota that is merely full, since there may be room by the time of the write.
func (w Writer) ignoreFullQuota(err error) error {
	if err == nil {
		return nil
	}
	if cause := w.causeOf(err); cause != nil && cause.Reason == diagnose.QuotaExceeded && !diagnose.ExceedsWholeQuota(cause.Message) {
		return nil
	}
	return err
}

// Versions returns the version in the template of each of the app's process types.
func (a App) Versions(ctx context.Context) (versions map[string]string, err error) {
	view := a.writer.cluster.Cache.Open(TerminationSelector(spec.Terminate{Namespace: a.writer.namespace}))
	defer view.Close()
	if err := a.retry.do(ctx, view.Refresh); err != nil {
		return nil, err
	}
	return view.Sync().Versions(), nil
}
