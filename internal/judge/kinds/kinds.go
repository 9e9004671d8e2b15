// Package kinds says what each kind of Kubernetes object is to the judge: how many pods it wants, which
// pods are its current and its older ones, and what it was refused. It does no I/O and gives no verdict.
//
// To add a kind, write its file and add it to All.
package kinds

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// All returns the kinds that can be judged, in the order of a report.
func All() []Kind {
	return []Kind{deployments(), statefulSets(), daemonSets(), replicaSets(), cronJobs(), jobs(), pods()}
}

// Kind is a kind of object, with the names that kubectl takes for it.
type Kind struct {
	Name, ShortName string
	Resource        schema.GroupVersionResource
	// Adapt takes an object of the resource, as client-go decodes it.
	Adapt func(runtime.Object) Workload
	// Makes names the kind of object through which it makes its pods, if it does not make them itself.
	Makes string
}

// Workload is one object of any kind. AddTo puts it into the snapshot that holds its pods.
type Workload struct {
	// Object is what is kept of it.
	snapshot.Object
	StateIn func(snapshot.Snapshot) State
	// Spec is set by a Kind's Adapt.
	Spec
	// Run is set for a Job.
	Run *Run
}

// Spec is what a workload asks for, as far as a wait and a Service go by it.
type Spec struct {
	Kind       string
	Generation int64
	// Template and Shape are the hashes of its pod template, as package snapshot makes them.
	Template, Shape string
	// PodLabels and Pod are those of its pods.
	PodLabels map[string]string
	Pod       *corev1.PodSpec
	// Replicas is its count, if someone can set one.
	Replicas int32
	MinReady int32
	// Batches is in how many rounds it starts its pods, and StopsFirst means that each begins with stopping old ones.
	Batches    int
	StopsFirst bool
	// Scheduled means that it makes its pods only from time to time, so that there is nothing to wait for.
	Scheduled bool
	Deleting  bool
}

func specOf(kind string, object metav1.Object, template *corev1.PodTemplateSpec) Spec {
	return Spec{
		Kind: kind, Generation: object.GetGeneration(), Template: snapshot.TemplateHash(template), Shape: snapshot.ShapeHash(template),
		PodLabels: template.Labels, Pod: snapshot.TrimTemplate(&template.Spec), Deleting: object.GetDeletionTimestamp() != nil,
	}
}

// Ends reports whether the workload's pods run to completion.
func (s Spec) Ends() bool { return ends(s.Pod) }

func ends(pod *corev1.PodSpec) bool {
	return pod.RestartPolicy == corev1.RestartPolicyNever || pod.RestartPolicy == corev1.RestartPolicyOnFailure
}

// AddTo puts the workload into a snapshot.
func (w Workload) AddTo(objects *snapshot.Snapshot) {
	objects.Put(w.Object)
	objects.Put(w)
}
