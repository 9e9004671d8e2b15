// Package watch holds the shared cache of the apps' pods, Deployments and
// ReplicaSets, and wakes the jobs that a change concerns.
//
// What it hands out is shared and trimmed: never change it, and never write it back.
package watch

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

type kind int

const (
	podKind kind = iota
	deploymentKind
	replicaSetKind
	kinds
)

// Meta identifies a version of an object.
type Meta struct {
	Namespace, Name string
	UID             types.UID
	Revision        uint64
	// Owner is the UID of the object's controller, if it has one.
	Owner types.UID
	// Labels are a pod's own, and the selector of a Deployment or ReplicaSet.
	Labels map[string]string
	kind   kind
}

type object interface{ meta() *Meta }

func (m *Meta) meta() *Meta { return m }

func metaOf(k kind, object metav1.Object, matched map[string]string) Meta {
	m := Meta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		Revision: kube.Revision(object.GetResourceVersion()), Labels: matched, kind: k,
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		m.Owner = owner.UID
	}
	return m
}

// Pod is a pod, with the events that may explain it.
type Pod struct {
	Meta
	Object *corev1.Pod
	Events []diagnose.Event
	// Replicated means that a ReplicaSet controls the pod.
	Replicated bool
}

// Deployment is what jobs need to know of one.
type Deployment struct {
	Meta
	// Template is the TemplateHash of the pod template.
	Template string
	// Version is the release in the template.
	Version    string
	Generation int64
	Replicas   int32
	Deleting   bool
	Paused     bool
	// Observed means that the controller has acted on this generation.
	Observed bool
	// mislabelled means that it lacks a label of its own selector.
	mislabelled bool
}

// ReplicaSet is what jobs need to know of one.
type ReplicaSet struct {
	Meta
	Template string
	// Replicas is how many pods it is meant to have.
	Replicas int32
	// Failure is why it cannot create pods, if so, as of its present generation.
	Failure string
}

// Active reports whether it is meant to have pods.
func (rs *ReplicaSet) Active() bool { return rs.Replicas > 0 }

func deploymentOf(d *appsv1.Deployment) *Deployment {
	return &Deployment{
		Meta: metaOf(deploymentKind, d, matchLabels(d.Spec.Selector)), Template: TemplateHash(&d.Spec.Template),
		Generation: d.Generation, Replicas: Replicas(d), Deleting: d.DeletionTimestamp != nil,
		Version: d.Spec.Template.Labels[manifest.LabelVersion], Observed: d.Status.ObservedGeneration >= d.Generation,
		Paused: d.Spec.Paused, mislabelled: !labels.ValidatedSetSelector(matchLabels(d.Spec.Selector)).Matches(labels.Set(d.Labels)),
	}
}

func replicaSetOf(rs *appsv1.ReplicaSet) *ReplicaSet {
	trimmed := &ReplicaSet{
		Meta: metaOf(replicaSetKind, rs, matchLabels(rs.Spec.Selector)), Template: TemplateHash(&rs.Spec.Template),
		Replicas: 1,
	}
	if rs.Spec.Replicas != nil {
		trimmed.Replicas = *rs.Spec.Replicas
	}
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue &&
			c.Reason == "FailedCreate" && rs.Status.ObservedGeneration >= rs.Generation {
			trimmed.Failure = c.Message
		}
	}
	return trimmed
}

// Replicas returns a Deployment's desired count.
func Replicas(d *appsv1.Deployment) int32 {
	if d.Spec.Replicas == nil {
		return 1
	}
	return *d.Spec.Replicas
}

func matchLabels(selector *metav1.LabelSelector) map[string]string {
	if selector == nil {
		return nil
	}
	return selector.MatchLabels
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
