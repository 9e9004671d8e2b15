package kubestore

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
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
			metav1.SetMetaDataAnnotation(&meta, annotationOrder, kube.ResourceVersion(record.Order))
		}
	}
	return meta
}

// placeOf returns what keeps the place of a record that cannot be read.
func placeOf(secret *corev1.Secret) *jobs.Record {
	record := &jobs.Record{ID: secret.Name, Namespace: secret.Labels[labelNamespace], Status: jobs.Status(secret.Labels[labelStatus])}
	name, queues := secret.Annotations[annotationLock]
	if !queues {
		return record
	}
	record.Lock = &jobs.Lock{}
	if name != wholeApp {
		record.Lock.Name = name
	}
	record.Order = kube.Revision(secret.Annotations[annotationOrder])
	return record
}
