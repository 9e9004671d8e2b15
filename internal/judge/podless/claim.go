package podless

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// annotationSelectedNode is set by the scheduler on a claim that has waited for its first pod.
const annotationSelectedNode = "volume.kubernetes.io/selected-node"

func claims() Kind {
	return Kind{"PersistentVolumeClaim", "pvc", corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), func(object runtime.Object) Object {
		whole := object.(*corev1.PersistentVolumeClaim)
		return &claim{
			identity: identityOf(whole), phase: whole.Status.Phase, volume: whole.Spec.VolumeName, hasNode: whole.Annotations[annotationSelectedNode] != "",
			class: cmp.Or(whole.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(whole.Spec.StorageClassName, "")),
		}
	}}
}

type claim struct {
	identity
	phase         corev1.PersistentVolumeClaimPhase
	class, volume string
	hasNode       bool
}

func (p *claim) Judge(c Cluster) Finding {
	switch p.phase {
	case corev1.ClaimBound:
		return Finding{}
	case corev1.ClaimLost:
		return Finding{Cause: misconfigured("Restore the volume from a backup, or delete the claim and create it again.", "its volume %s is gone", p.volume), Since: p.changedAt}
	}
	events := c.Events(&p.Meta)
	var last, telling judge.Event
	for _, last = range events {
		// The controller's notes that it is waiting repeat, and would hide a provisioner's error.
		if last.Type == corev1.EventTypeWarning || telling.Type != corev1.EventTypeWarning {
			telling = last
		}
	}
	if !p.hasNode && (last.Reason == "WaitForFirstConsumer" || last.Reason == "WaitForPodScheduled") {
		return Finding{}
	}

	finding := Finding{
		Cause: misconfigured("Check that the provisioner of its class is running, or that a volume suits it.", "%s", diagnose.WithDetail("it has no volume", telling.Message)),
		Since: p.changedAt, Grace: time.Duration(judge.DefaultWaitLimits().Grace.Unschedulable) * time.Second,
	}
	const classHint = "Take one of the classes that \"kubectl get storageclass\" lists, or create it."
	switch {
	// A volume that was made by hand may have a class that does not exist, and is bound in a moment.
	case p.class != "" && p.volume == "" && isMissing(c, schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}, p.class):
		finding.Cause, finding.Grace = misconfigured(classHint, "its storage class %s does not exist", p.class), TimeToAppear
	case telling.Message == `storageclass.storage.k8s.io "`+p.class+`" not found`:
		finding.Cause.Hint, finding.Grace = classHint, TimeToAppear
	case len(events) == 0 && p.volume == "" && !p.hasNode:
		return Finding{Unsure: true} // Only events tell whether it waits for a pod.
	case telling.Type != corev1.EventTypeWarning && hasEvent(events, "Provisioning"):
		finding.Slow = true
	}
	finding.Cause.Events = events
	return finding
}

func hasEvent(events []judge.Event, reason string) bool {
	return slices.ContainsFunc(events, func(event judge.Event) bool { return event.Reason == reason })
}
