package kubestore

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/phrase"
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

// fieldManager is the name under which the API server notes podsvc's writes. It takes it from the user agent.
const fieldManager = "podsvc"

// fillOrigin gives a record of format 1 or 2 the origin that it lacks. Its CreatedAt is by a replica's
// clock, which may be far off, so that counts only if the Secret shows that podsvc has not made it.
func fillOrigin(record *jobs.Record, secret *corev1.Secret) {
	record.StateNamespace = cmp.Or(record.StateNamespace, secret.Namespace)
	if !record.AcceptedAt.IsZero() {
		return
	}
	isOwn := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
	if len(secret.ManagedFields) > 0 && !slices.ContainsFunc(secret.ManagedFields, isOwn) {
		record.AcceptedAt = record.CreatedAt
	} else {
		record.AcceptedAt = secret.CreationTimestamp.UTC()
	}
}

// whyRestored says what shows that a Secret is a copy of the one in which its job was accepted, or returns "".
// The API server gives a copy a creation time of its own, whatever the backup says.
func whyRestored(record *jobs.Record, secret *corev1.Secret) string {
	switch created := secret.CreationTimestamp.UTC(); {
	case record.StateNamespace != secret.Namespace:
		return fmt.Sprintf("it is a copy in state namespace %s, and the job was accepted in %s", secret.Namespace, phrase.Clip(record.StateNamespace, 64))
	case created.Sub(record.AcceptedAt) > jobs.AcceptanceMargin:
		return fmt.Sprintf("it is a copy that was made at %s, and the job was accepted at %s", created.Format(time.RFC3339), record.AcceptedAt.Format(time.RFC3339))
	default:
		return ""
	}
}
