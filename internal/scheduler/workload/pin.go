package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// The writes in this file give a template that serves the digest of its build, in place of a tag that has moved.
// Its ReplicaSet gets that image first. Kubernetes then takes it for that of the changed template, and replaces no pod.

// PinPrevious pins the template that a failed deploy has replaced, so that a restore writes that. It reports whether the template is pinned.
// Given no build, it only completes what an earlier attempt has begun.
func (d *Deployment) PinPrevious(ctx context.Context, serving build.Build) (pinned bool, err error) {
	previous := d.state.Previous
	template := &previous.Spec.Template
	if pin(template, serving) {
		previous.Template, previous.Pinned = snapshot.TemplateHash(template), true
		if err := d.writer.job.Save(ctx); err != nil {
			return false, err
		}
	}
	if !previous.Pinned {
		return false, nil
	}
	return true, d.retry.do(ctx, func(ctx context.Context) error {
		return d.pinReplicaSet(ctx, previous.UID, previous.Spec.Selector, template)
	})
}

// PinInPlace pins the Deployment's present template, unless that is this job's own. It reports whether it has.
// Given no build, it only completes what an earlier attempt has begun.
//
// For as long as the Deployment and its ReplicaSet differ, Kubernetes would roll out a new one, so it is paused meanwhile.
func (d *Deployment) PinInPlace(ctx context.Context, serving build.Build) (pinned bool, err error) {
	var live *appsv1.Deployment
	err = d.retry.do(ctx, func(ctx context.Context) (err error) {
		if live, err = d.get(ctx); err != nil {
			return ignoreGone(err)
		}
		pinned = live.Annotations[judge.AnnotationPausedBy] == d.writer.jobID
		if pinned || live.Spec.Paused || d.hasOwnStamp(live) || !pin(&live.Spec.Template, serving) {
			return nil
		}
		change := imagePatch(&live.Spec.Template)
		change["spec"].(mergePatch)["paused"] = true
		change["metadata"] = mergePatch{"resourceVersion": live.ResourceVersion, "annotations": mergePatch{judge.AnnotationPausedBy: d.writer.jobID}}
		live, err = d.writer.deployments().Patch(ctx, d.Name, types.StrategicMergePatchType, change.encodeFor(live.UID), metav1.PatchOptions{})
		pinned = err == nil
		return retryIfNotFound(err)
	})
	if !pinned {
		return false, err
	}
	// If this is refused, the pods are replaced by others of the same build, which is better than to stay paused.
	_ = d.retry.do(ctx, func(ctx context.Context) error {
		return d.pinReplicaSet(ctx, live.UID, live.Spec.Selector, &live.Spec.Template)
	})
	resume := mergePatch{"metadata": mergePatch{"annotations": mergePatch{judge.AnnotationPausedBy: nil}}, "spec": mergePatch{"paused": nil}}
	return true, d.retry.do(ctx, func(ctx context.Context) error {
		_, err := d.writer.deployments().Patch(ctx, d.Name, types.MergePatchType, resume.encodeFor(live.UID), metav1.PatchOptions{})
		return ignoreGone(err)
	})
}

// pinReplicaSet gives a pinned template's image to the ReplicaSet that differs from it only by having a tag.
func (d *Deployment) pinReplicaSet(ctx context.Context, owner types.UID, selector *metav1.LabelSelector, pinned *corev1.PodTemplateSpec) error {
	sets, err := d.replicaSets(ctx, owner, selector)
	if err != nil {
		return err
	}
	for _, rs := range sets {
		app := appOf(&rs.Spec.Template)
		if app == nil || build.IsPinned(app.Image) {
			continue
		}
		app.Image = appOf(pinned).Image
		if snapshot.TemplateHash(&rs.Spec.Template) == snapshot.TemplateHash(pinned) {
			_, err := d.writer.cluster.Client.AppsV1().ReplicaSets(rs.Namespace).Patch(
				ctx, rs.Name, types.StrategicMergePatchType, imagePatch(pinned).encodeFor(rs.UID), metav1.PatchOptions{})
			return ignoreGone(err)
		}
	}
	return nil
}

// pin gives a template's app the digest of a build, and reports whether that has changed it.
func pin(template *corev1.PodTemplateSpec, to build.Build) bool {
	app := appOf(template)
	if app == nil {
		return false
	}
	tagged := app.Image
	app.Image = to.Pin(tagged, app.ImagePullPolicy)
	return app.Image != tagged
}

// imagePatch is a strategic merge patch that gives a Deployment or a ReplicaSet the image of a template's app.
func imagePatch(template *corev1.PodTemplateSpec) mergePatch {
	app := appOf(template)
	return mergePatch{"spec": mergePatch{"template": mergePatch{"spec": mergePatch{"containers": []mergePatch{{"name": app.Name, "image": app.Image}}}}}}
}

// appOf returns the app's container within a template, or nil.
func appOf(template *corev1.PodTemplateSpec) *corev1.Container {
	return manifest.AppContainer(template.Labels, &template.Spec)
}

func imageOf(template *corev1.PodTemplateSpec) string {
	if app := appOf(template); app != nil {
		return app.Image
	}
	return ""
}
