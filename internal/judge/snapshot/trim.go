package snapshot

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// TrimDeployment keeps of a Deployment what the judge reads.
func TrimDeployment(d *appsv1.Deployment) *Deployment {
	template := &d.Spec.Template
	return &Deployment{
		Meta: metaOf(DeploymentKind, d, template.Labels), Template: TemplateHash(template), Shape: ShapeHash(template),
		Generation: d.Generation, Replicas: Replicas(d), SpecBytes: int32(d.Spec.Size()),
		Deleting: d.DeletionTimestamp != nil, Paused: d.Spec.Paused,
		Observed: d.Status.ObservedGeneration >= d.Generation, HasOlderPods: d.Status.Replicas > d.Status.UpdatedReplicas,
	}
}

// TrimReplicaSet does the same for a ReplicaSet.
func TrimReplicaSet(rs *appsv1.ReplicaSet) *ReplicaSet {
	trimmed := &ReplicaSet{
		Meta: metaOf(ReplicaSetKind, rs, rs.Spec.Template.Labels), Template: TemplateHash(&rs.Spec.Template),
		Replicas: ptr.Deref(rs.Spec.Replicas, 1),
	}
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue &&
			c.Reason == "FailedCreate" && rs.Status.ObservedGeneration >= rs.Generation {
			trimmed.Failure, trimmed.FailingSince = c.Message, c.LastTransitionTime.Time
		}
	}
	return trimmed
}

// MetaOf identifies an object of any kind. It leaves Kind and Labels unset.
func MetaOf(object metav1.Object) Meta {
	revision, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // An object that was never stored has none.
	m := Meta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), Revision: revision}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		m.Owner = owner.UID
	}
	return m
}

func metaOf(kind Kind, object metav1.Object, labels map[string]string) Meta {
	m := MetaOf(object)
	m.Kind, m.Labels = kind, labels
	return m
}
