package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// Previous is a Deployment as a deploy found it. Its JSON is part of the record format.
type Previous struct {
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	Template   string    `json:"template"`
	// Spec has no count of replicas if the deploy leaves that alone.
	Spec appsv1.DeploymentSpec `json:"spec"`
	// Annotations holds those that a deploy writes, where they were set.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Version returns the release that a rollback goes back to.
func (p *Previous) Version() string { return p.Spec.Template.Labels[manifest.LabelVersion] }

func (p *Previous) describes(deployment types.UID) bool { return p != nil && p.UID == deployment }

func writtenAnnotations() []string { return []string{manifest.AnnotationChangeCause, annotationOwn} }

func previousOf(live, next *appsv1.Deployment) *Previous {
	p := &Previous{
		UID: live.UID, Generation: live.Generation, Template: snapshot.TemplateHash(&live.Spec.Template),
		Spec: *live.Spec.DeepCopy(), Annotations: map[string]string{},
	}
	// A paused Deployment would keep the failed release's pods.
	p.Spec.Paused = false
	if snapshot.Replicas(live) == snapshot.Replicas(next) {
		p.Spec.Replicas = nil
	}
	for _, key := range writtenAnnotations() {
		if value, set := live.Annotations[key]; set {
			p.Annotations[key] = value
		}
	}
	return p
}

// restoreOver returns live with the previous spec. A count other than the one that
// the deploy wrote is someone else's, and stays.
func (p *Previous) restoreOver(live *appsv1.Deployment, wrote int32) *appsv1.Deployment {
	restored := live.DeepCopy()
	restored.Spec = *p.Spec.DeepCopy()
	if p.Spec.Replicas == nil || snapshot.Replicas(live) != wrote {
		restored.Spec.Replicas = live.Spec.Replicas
	}
	for _, key := range writtenAnnotations() {
		delete(restored.Annotations, key)
	}
	for key, value := range p.Annotations {
		metav1.SetMetaDataAnnotation(&restored.ObjectMeta, key, value)
	}
	return restored
}
