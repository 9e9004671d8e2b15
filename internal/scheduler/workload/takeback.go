package workload

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// withoutOwnTemplate returns a Deployment with the template that has this hash in place of the job's, as far as its ReplicaSets
// remember both. What someone else has changed in the job's template since, as by kubectl set env, is changed in that one too.
func (d *Deployment) withoutOwnTemplate(ctx context.Context, live *appsv1.Deployment, goBackTo string) (_ *appsv1.Deployment, tookBack bool, err error) {
	sets, err := d.replicaSets(ctx, live.UID, live.Spec.Selector)
	if err != nil {
		return nil, false, err
	}
	var earlier, own *appsv1.ReplicaSet
	for _, rs := range sets {
		switch {
		case snapshot.TemplateHash(&rs.Spec.Template) == goBackTo:
			earlier = rs
		case d.writer.stamped(&rs.Spec.Template.ObjectMeta) && (own == nil || revisionOf(rs) < revisionOf(own)):
			own = rs
		}
	}
	// A template that has been pinned since has another hash.
	if earlier == nil && own != nil {
		earlier = servingSet(slices.DeleteFunc(sets, func(rs *appsv1.ReplicaSet) bool { return !rs.CreationTimestamp.Before(&own.CreationTimestamp) }))
	}
	// If the earlier template no longer serves, the note is out of date.
	if earlier == nil || !wantsPods(earlier) && snapshot.Replicas(live) > 0 {
		return live, false, nil
	}
	back := withReleaseOf(live, earlier)
	if own != nil {
		back.Spec.Template, err = withChanges(back.Spec.Template, withReleaseOf(live, own).Spec.Template, live.Spec.Template)
	}
	return back, true, err
}

// revisionOf returns a ReplicaSet's place among those of its Deployment.
func revisionOf(rs *appsv1.ReplicaSet) int {
	revision, _ := strconv.Atoi(rs.Annotations["deployment.kubernetes.io/revision"])
	return revision
}

// withChanges returns a template with the changes that lead from one other to a third.
func withChanges(template, from, to corev1.PodTemplateSpec) (changed corev1.PodTemplateSpec, err error) {
	changes, err := strategicpatch.CreateTwoWayMergePatch(spec.Encode(from), spec.Encode(to), changed)
	if err != nil {
		return changed, err
	}
	merged, err := strategicpatch.StrategicMergePatch(spec.Encode(template), changes, changed)
	if err != nil {
		return changed, err
	}
	err = json.Unmarshal(merged, &changed)
	return changed, err
}
