package workload

import (
	"cmp"
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// annotationLastGood tells the next deploy what to go back to, when a job has ended with pods of a release that has
// not succeeded still in place. Those may well be ready, so the pods alone cannot tell. It has the hash of the last
// good template, and after a space the shape of the template that the job has left. It holds for as long as that stays.
const annotationLastGood = "podsvc.io/last-good-template"

// noGoodTemplate stands in that annotation for a hash, if there is nothing to go back to.
const noGoodTemplate = "none"

// MarkLastGood sets annotationLastGood, for a job that has not succeeded and has not been wholly undone.
func (d *Deployment) MarkLastGood(ctx context.Context) error {
	good := noGoodTemplate
	if d.Replaced() && !d.state.Previous.Unproved {
		if d.KeptPrevious() {
			return nil
		}
		good = d.state.Previous.Template
	}
	left := cmp.Or(d.state.Restored, d.state.Rollout)
	change := mergePatch{"metadata": lastGoodPatch(good, left.Shape)}
	return d.retry.do(ctx, func(ctx context.Context) error {
		_, err := d.writer.deployments().Patch(ctx, d.Name, types.MergePatchType, change.encodeFor(left.UID), metav1.PatchOptions{})
		return ignoreGone(err)
	})
}

// lastGoodTemplate returns the hash that the annotation gives, or "" if there is none that still holds.
func lastGoodTemplate(live *appsv1.Deployment) string {
	good, left, _ := strings.Cut(live.Annotations[annotationLastGood], " ")
	if left != snapshot.ShapeHash(&live.Spec.Template) {
		return ""
	}
	return good
}

func lastGoodPatch(good, shape string) mergePatch {
	return mergePatch{"annotations": mergePatch{annotationLastGood: good + " " + shape}}
}

// keepLastGood adds to a restart's patch what makes the annotation hold for the restarted template too.
func (d *Deployment) keepLastGood(live *appsv1.Deployment, restart mergePatch) {
	good := lastGoodTemplate(live)
	if good == "" {
		return
	}
	restarted := live.Spec.Template.DeepCopy()
	d.writer.stamp(&restarted.ObjectMeta)
	if good == snapshot.TemplateHash(&live.Spec.Template) {
		good = snapshot.TemplateHash(restarted)
	}
	restart["metadata"] = lastGoodPatch(good, snapshot.ShapeHash(restarted))
}

// earlierSets returns the ReplicaSet whose pods serve the app, and that of the last release that has succeeded. Each is
// nil if it is the one of live's template, as both are unless an earlier rollout has failed and is not wholly undone.
func (d *Deployment) earlierSets(ctx context.Context, live *appsv1.Deployment) (serving, lastGood *appsv1.ReplicaSet, err error) {
	present, good := snapshot.TemplateHash(&live.Spec.Template), lastGoodTemplate(live)
	complete := live.Status.ObservedGeneration >= live.Generation && live.Status.Replicas == live.Status.UpdatedReplicas
	if complete && (good == "" || good == present) {
		return nil, nil, nil
	}
	sets, err := d.replicaSets(ctx, live.UID, live.Spec.Selector)
	if serving = servingSet(sets); serving != nil && snapshot.TemplateHash(&serving.Spec.Template) == present {
		serving = nil
	}
	if good == present {
		return serving, nil, err
	}
	for _, rs := range sets {
		if snapshot.TemplateHash(&rs.Spec.Template) == good {
			return serving, rs, nil
		}
	}
	return serving, serving, err
}

// getServing is getExisting, but gives a Deployment on hold the template that serves, since its own is still on trial.
func (d *Deployment) getServing(ctx context.Context) (*appsv1.Deployment, error) {
	live, err := d.getExisting(ctx)
	if err != nil || !snapshot.PaceOf(live).OnHold() {
		return live, err
	}
	serving, _, err := d.earlierSets(ctx, live)
	return withReleaseOf(live, serving), err
}

// replicaSets lists the ReplicaSets that the Deployment with this UID controls.
func (d *Deployment) replicaSets(ctx context.Context, owner types.UID, selector *metav1.LabelSelector) (sets []*appsv1.ReplicaSet, err error) {
	list, err := d.writer.cluster.Client.AppsV1().ReplicaSets(d.writer.namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if controller := metav1.GetControllerOf(&list.Items[i]); controller != nil && controller.UID == owner {
			sets = append(sets, &list.Items[i])
		}
	}
	return sets, nil
}

// servingSet returns the ReplicaSet whose pods serve the app, or nil if none wants pods.
func servingSet(sets []*appsv1.ReplicaSet) (oldest *appsv1.ReplicaSet) {
	// A rollout that finishes leaves no older ReplicaSet with pods. So of those that still have
	// available pods, the oldest is the last release that worked. If none has any, that one
	// may only be unready for a moment.
	for _, rs := range sets {
		if !wantsPods(rs) {
			continue
		}
		if oldest == nil || serves(rs) && !serves(oldest) || serves(rs) == serves(oldest) && rs.CreationTimestamp.Before(&oldest.CreationTimestamp) {
			oldest = rs
		}
	}
	return oldest
}

func wantsPods(rs *appsv1.ReplicaSet) bool {
	return rs.DeletionTimestamp == nil && (rs.Spec.Replicas == nil || *rs.Spec.Replicas > 0)
}

func serves(rs *appsv1.ReplicaSet) bool { return rs.Status.AvailableReplicas > 0 }

// withReleaseOf returns live as it was when it made the ReplicaSet, as far as that remembers. For nil it returns live.
func withReleaseOf(live *appsv1.Deployment, rs *appsv1.ReplicaSet) *appsv1.Deployment {
	if rs == nil {
		return live
	}
	earlier := live.DeepCopy()
	earlier.Spec.Template = *rs.Spec.Template.DeepCopy()
	if rs.Spec.MinReadySeconds != judge.HoldSeconds {
		earlier.Spec.MinReadySeconds = rs.Spec.MinReadySeconds
	}
	delete(earlier.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	copyWrittenAnnotations(&earlier.ObjectMeta, rs.Annotations)
	return earlier
}
