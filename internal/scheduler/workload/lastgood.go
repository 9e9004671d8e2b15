package workload

import (
	"cmp"
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// annotationLastGood tells the next deploy what to go back to, when a job has ended with pods of a release that has
// not succeeded still in place. Those may well be ready, so the pods alone cannot tell. It has the hash of the last
// good template, and after a space the shape of the template that the job has left. It holds for as long as that stays.
const annotationLastGood = "podsvc.io/last-good-template"

// noGoodTemplate stands in that annotation for a hash, if there is nothing to go back to.
const noGoodTemplate = "none"

// MarkLastGood sets that annotation, for a job that has not succeeded and has not been wholly undone.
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
