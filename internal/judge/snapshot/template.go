package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
)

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
