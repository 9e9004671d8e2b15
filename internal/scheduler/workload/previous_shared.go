package workload

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// minSharedBytes is the size from which a field is worth keeping apart.
const minSharedBytes = 1 << 10

// SharedFields holds the large fields of the Deployments that a release replaces, by their hash. Process types
// mostly share those, and a record has no space for a copy for each. Its JSON is part of the record format.
type SharedFields map[string]json.RawMessage

// Take adds the large fields of p to s, and returns a copy that refers to them in their place.
func (s SharedFields) Take(p Previous) *Previous {
	p.Spec.Template.Spec.Containers, p.Shared = slices.Clone(p.Spec.Template.Spec.Containers), map[string]string{}
	for name, pointer := range p.largeFields() {
		field := reflect.ValueOf(pointer).Elem()
		part, staying := field.Interface(), reflect.Zero(field.Type())
		if entries, isMap := part.(map[string]string); isMap {
			shared, own := splitOwnKeys(entries)
			part, staying = shared, reflect.ValueOf(own)
		}
		if encoded := spec.Encode(part); len(encoded) >= minSharedBytes {
			hash := fmt.Sprintf("%.16x", sha256.Sum256(encoded))
			s[hash], p.Shared[name] = encoded, hash
			field.Set(staying)
		}
	}
	return &p
}

// splitOwnKeys sets apart the labels and annotations by which podsvc tells one template from another.
func splitOwnKeys(entries map[string]string) (shared, own map[string]string) {
	shared, own = maps.Clone(entries), map[string]string{}
	for _, key := range []string{manifest.LabelType, manifest.LabelVersion, judge.AnnotationJob} {
		if value, set := entries[key]; set {
			own[key] = value
			delete(shared, key)
		}
	}
	return shared, own
}

// PutBack makes whole what Take has returned.
func (s SharedFields) PutBack(p *Previous) error {
	fields := p.largeFields()
	for name, hash := range p.Shared {
		if json.Unmarshal(s[hash], fields[name]) != nil {
			return fmt.Errorf("the job's checkpoint lacks a part of the Deployment with UID %s", p.UID)
		}
	}
	p.Shared = nil
	return nil
}

// largeFields points to the fields that a request can make large. Their names are part of the record format.
func (p *Previous) largeFields() map[string]any {
	template := &p.Spec.Template
	fields := map[string]any{
		"deploymentAnnotations": &p.Annotations, "labels": &template.Labels, "annotations": &template.Annotations,
		"nodeSelector": &template.Spec.NodeSelector, "tolerations": &template.Spec.Tolerations, "volumes": &template.Spec.Volumes,
	}
	for i := range template.Spec.Containers {
		c := &template.Spec.Containers[i]
		for name, field := range map[string]any{
			"command": &c.Command, "args": &c.Args, "env": &c.Env, "volumeMounts": &c.VolumeMounts, "lifecycle": &c.Lifecycle,
			"livenessProbe": &c.LivenessProbe, "readinessProbe": &c.ReadinessProbe, "startupProbe": &c.StartupProbe,
		} {
			fields[fmt.Sprintf("containers[%d].%s", i, name)] = field
		}
	}
	return fields
}

// AsReplaced returns what a release that replaces these Deployments keeps of them in its record. Some may be nil.
func AsReplaced(deployments []*appsv1.Deployment) any {
	shared := SharedFields{}
	kept := []any{shared}
	for _, d := range deployments {
		if d != nil {
			kept = append(kept, shared.Take(*previousOf(d, d)))
		}
	}
	return kept
}
