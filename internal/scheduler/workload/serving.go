package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// servingSet returns the ReplicaSet whose pods serve the app, if that is not the one of
// live's template. It is so when an earlier rollout has failed and was not rolled back.
func (d *Deployment) servingSet(ctx context.Context, live *appsv1.Deployment) (*appsv1.ReplicaSet, error) {
	if live.Status.ObservedGeneration >= live.Generation && live.Status.Replicas == live.Status.UpdatedReplicas {
		return nil, nil
	}
	list, err := d.writer.cluster.Client.AppsV1().ReplicaSets(live.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(live.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	// A rollout that finishes leaves no older ReplicaSet with pods. So of those that still have
	// available pods, the oldest is the last release that worked. If none has any, that one
	// may only be unready for a moment.
	var oldest *appsv1.ReplicaSet
	for i := range list.Items {
		rs := &list.Items[i]
		if !metav1.IsControlledBy(rs, live) || rs.Spec.Replicas != nil && *rs.Spec.Replicas == 0 {
			continue
		}
		if oldest == nil || serves(rs) && !serves(oldest) || serves(rs) == serves(oldest) && rs.CreationTimestamp.Before(&oldest.CreationTimestamp) {
			oldest = rs
		}
	}
	if oldest == nil || snapshot.TemplateHash(&oldest.Spec.Template) == snapshot.TemplateHash(&live.Spec.Template) {
		return nil, nil
	}
	return oldest, nil
}

func serves(rs *appsv1.ReplicaSet) bool { return rs.Status.AvailableReplicas > 0 }

// withReleaseOf returns live as it was when it made the ReplicaSet, as far as that remembers. For nil it returns live.
func withReleaseOf(live *appsv1.Deployment, rs *appsv1.ReplicaSet) *appsv1.Deployment {
	if rs == nil {
		return live
	}
	earlier := live.DeepCopy()
	earlier.Spec.Template, earlier.Spec.MinReadySeconds = *rs.Spec.Template.DeepCopy(), rs.Spec.MinReadySeconds
	delete(earlier.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	copyWrittenAnnotations(earlier, rs.Annotations)
	return earlier
}
