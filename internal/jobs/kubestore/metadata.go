package kubestore

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jsonrest"
	"github.com/podsvc/podsvc/internal/kube"
)

// These are the same in every format, so that a podsvc which cannot read a record
// still knows its place in the queue. The labels also serve kubectl, and let a new
// leader list only what it needs.
const (
	labelStatus    = "podsvc.io/status"
	labelKind      = "podsvc.io/kind"
	labelNamespace = "podsvc.io/namespace"

	// annotationLock has the lock's name, or wholeApp for a lock with none.
	annotationLock = "podsvc.io/lock"
	wholeApp       = "*"
	// annotationOrder is missing until the first update, since the order is the revision until then.
	annotationOrder = "podsvc.io/order"
)

func metadataOf(record *jobs.Record) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name: record.ID, UID: types.UID(record.UID),
		Labels: map[string]string{
			labelStatus: string(record.Status), labelKind: record.Kind, labelNamespace: record.Namespace, kube.LabelNoBackup: "true",
		},
	}
	if record.Revision != 0 {
		meta.ResourceVersion = kube.ResourceVersion(record.Revision)
	}
	if record.Lock != nil {
		metav1.SetMetaDataAnnotation(&meta, annotationLock, cmp.Or(record.Lock.Name, wholeApp))
		if record.Order != 0 {
			metav1.SetMetaDataAnnotation(&meta, annotationOrder, strconv.FormatUint(record.Order, 10))
		}
	}
	return meta
}

// placeOf returns what keeps the place of a record that cannot be read.
func placeOf(secret *corev1.Secret) *jobs.Record {
	record := &jobs.Record{ID: secret.Name, Namespace: secret.Labels[labelNamespace], Status: jobs.Status(secret.Labels[labelStatus])}
	switch name, shown := secret.Annotations[annotationLock]; {
	case name == wholeApp:
		record.Lock = &jobs.Lock{}
	case shown:
		record.Lock = &jobs.Lock{Name: name}
	default:
		// The first release writes no annotations, but this much of its record may be sound.
		var payload struct {
			Lock  *jobs.Lock `json:"lock"`
			Order uint64     `json:"order"`
		}
		if data, err := payloadOf(secret); err == nil && json.Unmarshal(data, &payload) == nil {
			record.Lock, record.Order = payload.Lock, payload.Order
		}
		return record
	}
	if order, err := strconv.ParseUint(secret.Annotations[annotationOrder], 10, 64); err == nil {
		record.Order = order
	}
	return record
}

// unknownParts is what a newer podsvc, or anyone else, has added to a record's Secret.
type unknownParts struct {
	fields              *jsonrest.Rest
	data                map[string][]byte
	labels, annotations map[string]string
}

// unknownPartsOf returns a value for jobs.Record.Unknown: an *unknownParts, or nil if there are none.
func unknownPartsOf(secret *corev1.Secret, fields *jsonrest.Rest) any {
	parts := &unknownParts{
		fields: fields, data: without(secret.Data, formatKey, recordKey),
		labels: without(secret.Labels, labelStatus, labelKind, labelNamespace, kube.LabelNoBackup),
		// kubectl's annotation would keep the input, env values included, after the job has finished.
		annotations: without(secret.Annotations, annotationLock, annotationOrder, corev1.LastAppliedConfigAnnotation),
	}
	if fields == nil && len(parts.data)+len(parts.labels)+len(parts.annotations) == 0 {
		return nil
	}
	return parts
}

func (p *unknownParts) addTo(secret *corev1.Secret) {
	maps.Copy(secret.Data, p.data)
	maps.Copy(secret.Labels, p.labels)
	for key, value := range p.annotations {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
	}
}

func without[V any](all map[string]V, keys ...string) map[string]V {
	rest := maps.Clone(all)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}
