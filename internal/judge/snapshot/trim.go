package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
)

// defaultProgressDeadline is what the API server fills in.
const defaultProgressDeadline = 600

// TrimDeployment keeps of a Deployment what the judge reads.
func TrimDeployment(d *appsv1.Deployment) *Deployment {
	template := &d.Spec.Template
	trimmed := &Deployment{
		Meta: metaOf(DeploymentKind, d, template.Labels), Template: TemplateHash(template), Shape: ShapeHash(template),
		Generation: d.Generation, Replicas: Replicas(d), SpecBytes: int32(d.Spec.Size()),
		Deleting: d.DeletionTimestamp != nil, Paused: d.Spec.Paused, PausedByJob: d.Annotations[judge.AnnotationPausedBy] != "",
		Recreates: d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, OnHold: PaceOf(d).OnHold(), PaceNote: PaceNoteOf(d),
		Observed: d.Status.ObservedGeneration >= d.Generation, HasOlderPods: d.Status.Replicas > d.Status.UpdatedReplicas,
		MinReady: d.Spec.MinReadySeconds,
	}
	if deadline := ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0); deadline != defaultProgressDeadline && deadline != judge.NoProgressDeadline {
		trimmed.ProgressDeadline = deadline
	}
	if !trimmed.Observed || trimmed.HasOlderPods || d.Status.UpdatedReplicas != trimmed.Replicas {
		trimmed.BehindSince = WrittenAt(d)
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded" && trimmed.Observed {
			trimmed.GaveUp = c.Message
		}
	}
	return trimmed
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

// WrittenAt returns when an object was last written.
func WrittenAt(object metav1.Object) time.Time {
	return lastWrite(object, func(string) bool { return true })
}

// ChangedAt does the same, but leaves out the writes of its status.
func ChangedAt(object metav1.Object) time.Time {
	return lastWrite(object, func(subresource string) bool { return subresource != "status" })
}

func lastWrite(object metav1.Object, counts func(subresource string) bool) time.Time {
	last := object.GetCreationTimestamp().Time
	for _, write := range object.GetManagedFields() {
		if write.Time != nil && write.Time.After(last) && counts(write.Subresource) {
			last = write.Time.Time
		}
	}
	return last
}

func metaOf(kind Kind, object metav1.Object, labels map[string]string) Meta {
	m := MetaOf(object)
	m.Kind, m.Labels = kind, labels
	return m
}

// TemplateHash identifies a pod template as the API server returned it. A
// Deployment and its current ReplicaSet have the same one.
func TemplateHash(template *corev1.PodTemplateSpec) string {
	plain := *template
	plain.Labels = maps.Clone(plain.Labels)
	delete(plain.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(&plain) // API types always encode.
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// ShapeHash is TemplateHash without the template's annotations, except the stamp of the job that wrote it.
// It stays the same across a kubectl rollout restart.
func ShapeHash(template *corev1.PodTemplateSpec) string {
	plain := *template
	plain.Annotations = map[string]string{judge.AnnotationJob: template.Annotations[judge.AnnotationJob]}
	return TemplateHash(&plain)
}

// Replicas returns a Deployment's desired count.
func Replicas(d *appsv1.Deployment) int32 { return ptr.Deref(d.Spec.Replicas, 1) }
