package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Previous is a Deployment as a deploy found it, but with the last release that had succeeded.
// Its JSON is part of the record format.
type Previous struct {
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	Template   string    `json:"template"`
	// Spec has no count of replicas if the deploy leaves that alone.
	Spec appsv1.DeploymentSpec `json:"spec"`
	// Annotations holds those that a deploy writes, where they were set.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Build is the one that its pods were running. Pinned means that Spec and Template have been given its digest since.
	Build  build.Build `json:"build,omitzero"`
	Pinned bool        `json:"pinned,omitempty"`
	// Unproved means that it has not succeeded either, because there is no earlier release to go back to.
	Unproved bool `json:"unproved,omitempty"`
	// Kept is the hash of the template whose pods the deploy keeps, if that is another.
	Kept string `json:"kept,omitempty"`
	// Shared holds the hashes of the fields that SharedFields.Take has taken out, by their names.
	Shared map[string]string `json:"shared,omitempty"`
}

// Version returns the release that a rollback goes back to.
func (p *Previous) Version() string { return p.Spec.Template.Labels[manifest.LabelVersion] }

// Image returns that release's image.
func (p *Previous) Image() string { return imageOf(&p.Spec.Template) }

func (p *Previous) describes(deployment types.UID) bool { return p != nil && p.UID == deployment }

// keptBy reports whether live has been written since, and has the template of the pods that were serving all the same.
func (p *Previous) keptBy(live *appsv1.Deployment) bool {
	return p.describes(live.UID) && live.Generation > p.Generation && snapshot.TemplateHash(&live.Spec.Template) == cmp.Or(p.Kept, p.Template)
}

// copyWrittenAnnotations makes the annotations that a deploy writes the same in to as in from.
func copyWrittenAnnotations(to *metav1.ObjectMeta, from map[string]string) {
	for _, key := range []string{manifest.AnnotationChangeCause, annotationOwn} {
		if value, set := from[key]; set {
			metav1.SetMetaDataAnnotation(to, key, value)
		} else {
			delete(to.Annotations, key)
		}
	}
}

func previousOf(live, next *appsv1.Deployment) *Previous {
	live = live.DeepCopy()
	snapshot.UsualPace(live).ApplyTo(live)
	p := &Previous{
		UID: live.UID, Generation: live.Generation, Template: snapshot.TemplateHash(&live.Spec.Template),
		Spec: live.Spec, Annotations: map[string]string{},
	}
	// A paused Deployment would keep the failed release's pods.
	p.Spec.Paused = false
	if snapshot.Replicas(live) == snapshot.Replicas(next) {
		p.Spec.Replicas = nil
	}
	copyWrittenAnnotations(&metav1.ObjectMeta{Annotations: p.Annotations}, live.Annotations)
	return p
}

// restoreOver returns live with the previous spec. A count that the deploy did not write is someone else's, and stays.
func (p *Previous) restoreOver(live *appsv1.Deployment, state *DeploymentState) *appsv1.Deployment {
	restored := live.DeepCopy()
	restored.Spec = *p.Spec.DeepCopy()
	count := snapshot.Replicas(live)
	wroteCount := count == state.Rollout.Replicas || state.LowerTo != nil && count == *state.LowerTo
	if p.Spec.Replicas == nil || !wroteCount {
		restored.Spec.Replicas = live.Spec.Replicas
	}
	copyWrittenAnnotations(&restored.ObjectMeta, p.Annotations)
	delete(restored.Annotations, judge.AnnotationPace)
	return restored
}
