package workload

import (
	"context"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Check returns the failure with which Apply, or the creation of a pod, would be refused. It makes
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
			admitted = wanted
			if err := w.ignoreFullQuota(err); err != nil {
				return err
			}
		}
		err = w.checkPod(ctx, podOfReplicaSet(admitted, types.UID(w.jobID)))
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
	if live, err = d.get(ctx); err != nil {
		return nil, nil, retryIfNotFound(err)
	}
	if err := d.checkAdoptable(live, wanted); err != nil {
		return nil, nil, err
	}
	next := merge(live, wanted, request.Annotations)
	next.ResourceVersion = "" // Nothing is stored, so a change of the status meanwhile need not make it fail.
	admitted, err = d.dryRunUpdate(ctx, next)
	if err != nil {
		return nil, live, err
	}
	return admitted, live, droppedFrom(live, admitted).refusal(d.Name)
}

// ignoreFullQuota drops the refusal of a quota that is merely full, since there may be room by the time of the write.
func (w Writer) ignoreFullQuota(err error) error {
	if failure := w.failureOf(err); failure != nil && failure.Reason == judge.QuotaExceeded && !diagnose.ExceedsWholeQuota(failure.Message) {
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

// Autoscaler reads the name of a process type's autoscaler, or "".
func (a App) Autoscaler(ctx context.Context, appType string) (string, error) {
	return retried(ctx, a.retry, func(ctx context.Context) (string, error) {
		return a.writer.cluster.Cache.LiveAutoscaler(ctx, a.writer.namespace, manifest.WorkloadName(a.writer.namespace, appType))
	})
}

// checkPod sends a pod as a dry run, and returns its refusal.
//
// The pod's owner and its env Secret do not exist yet, and a webhook may look either up, as Kueue's
// does with the owner. A refusal that may be due to that proves nothing, and is left to the rollout.
func (w Writer) checkPod(ctx context.Context, pod *corev1.Pod) error {
	dryRun := func(pod *corev1.Pod) error {
		_, err := w.pods().Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	// Some policies forbid bare pods, so the first try has an owner.
	refusal := dryRun(pod)
	if !isByWebhook(refusal) {
		return refusal
	}
	pod.OwnerReferences = nil
	dropEnvSecret(&pod.Spec, manifest.EnvSecretName(w.namespace, pod.Labels[manifest.LabelVersion]))
	switch bare := dryRun(pod); {
	case bare == nil:
		return nil
	case bare.Error() == refusal.Error() && !mayBeAboutOwner(refusal.Error()):
		return refusal
	case isByWebhook(bare), diagnose.IsDenial(bare.Error()):
		return nil // One may object to the owner, and the other to its lack.
	default:
		return bare
	}
}

// mayBeAboutOwner is for a policy that has the same words for an owner that does not exist as for none.
func mayBeAboutOwner(refusal string) bool {
	refusal = strings.ToLower(refusedByWebhook.ReplaceAllString(refusal, ""))
	has := func(word string) bool { return strings.Contains(refusal, word) }
	return slices.ContainsFunc([]string{"owne", "replicaset", "controller"}, has) && !slices.ContainsFunc([]string{"label", "annotation"}, has)
}

// dropEnvSecret removes the variables that come from a Secret.
func dropEnvSecret(pod *corev1.PodSpec, secret string) {
	for i := range pod.Containers {
		pod.Containers[i].Env = slices.DeleteFunc(pod.Containers[i].Env, func(v corev1.EnvVar) bool {
			return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil && v.ValueFrom.SecretKeyRef.Name == secret
		})
	}
}

func isByWebhook(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && refusedByWebhook.MatchString(status.Status().Message)
}

// podOfReplicaSet returns a pod as a Deployment's ReplicaSet would create it, with a hash, a name and an owner that are made up.
func podOfReplicaSet(d *appsv1.Deployment, owner types.UID) *corev1.Pod {
	const hash = "5d8f7c9b64"
	pod := podOf(metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: d.Name + "-" + hash}, &d.Spec.Template, owner)
	pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	return pod
}

// podOf does the same for any owner, which gets a UID.
func podOf(owner metav1.OwnerReference, template *corev1.PodTemplateSpec, uid types.UID) *corev1.Pod {
	const suffix = "x7k2p"
	template, owner.UID, owner.Controller = template.DeepCopy(), uid, new(true)
	// A refusal may quote the name, so it must be the same in each try. A generated one is cut to 63 characters too.
	name := (owner.Name + "-")[:min(len(owner.Name)+1, 63-len(suffix))] + suffix
	return &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: name, GenerateName: owner.Name + "-", Labels: template.Labels, Annotations: template.Annotations, OwnerReferences: []metav1.OwnerReference{owner},
	}}
}
