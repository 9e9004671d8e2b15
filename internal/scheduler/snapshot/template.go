package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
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

// Replicas returns a Deployment's desired count.
func Replicas(d *appsv1.Deployment) int32 {
	if d.Spec.Replicas == nil {
		return 1
	}
	return *d.Spec.Replicas
}
