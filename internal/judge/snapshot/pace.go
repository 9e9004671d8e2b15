package snapshot

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// Pace is the part of a Deployment's spec that says how it replaces its pods, with the same JSON.
type Pace struct {
	Strategy                appsv1.DeploymentStrategy `json:"strategy"`
	MinReadySeconds         int32                     `json:"minReadySeconds"`
	ProgressDeadlineSeconds *int32                    `json:"progressDeadlineSeconds"`
}

// PaceOf returns the pace that a Deployment has now.
func PaceOf(d *appsv1.Deployment) Pace {
	return Pace{d.Spec.Strategy, d.Spec.MinReadySeconds, d.Spec.ProgressDeadlineSeconds}
}

// ApplyTo gives a Deployment the pace.
func (p Pace) ApplyTo(d *appsv1.Deployment) {
	d.Spec.Strategy, d.Spec.MinReadySeconds, d.Spec.ProgressDeadlineSeconds = p.Strategy, p.MinReadySeconds, p.ProgressDeadlineSeconds
}

// OnHold reports whether the pace lets no old pod be stopped.
func (p Pace) OnHold() bool { return p.MinReadySeconds == judge.HoldSeconds }

// PaceNote says which job has changed a Deployment's pace, and how to change it back. Its JSON is part of the record format.
//
// Kubernetes copies a Deployment's annotations to its ReplicaSet, and kubectl rollout undo copies them back. So a note may be long out of date.
type PaceNote struct {
	Job          string `json:"job"`
	Installation string `json:"state_namespace"`
	Usual        Pace   `json:"usual"`
	Set          Pace   `json:"set"`
	// GoBackTo is the hash of the template that serves, if the job's own must not roll out when the job fails to end the hold.
	GoBackTo string `json:"go_back_to,omitempty"`
}

// PaceNoteOf returns the note of a Deployment, or a ReplicaSet's copy of it. It returns nil if there is none that can be read.
func PaceNoteOf(object metav1.Object) (note *PaceNote) {
	text, noted := object.GetAnnotations()[judge.AnnotationPace]
	if !noted || json.Unmarshal([]byte(text), &note) != nil {
		return nil
	}
	return note
}

// Undo returns a pace without the note's changes. A field that someone else has changed since stays as it is.
func (n *PaceNote) Undo(p Pace) Pace {
	if equality.Semantic.DeepEqual(p.Strategy, n.Set.Strategy) {
		p.Strategy = n.Usual.Strategy
	}
	if p.MinReadySeconds == n.Set.MinReadySeconds {
		p.MinReadySeconds = n.Usual.MinReadySeconds
	}
	if equality.Semantic.DeepEqual(p.ProgressDeadlineSeconds, n.Set.ProgressDeadlineSeconds) {
		p.ProgressDeadlineSeconds = n.Usual.ProgressDeadlineSeconds
	}
	return p
}

// UsualPace returns the pace that a Deployment has while no job has changed it.
func UsualPace(d *appsv1.Deployment) Pace {
	if note := PaceNoteOf(d); note != nil {
		return note.Undo(PaceOf(d))
	}
	return PaceOf(d)
}
