package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// dropped is what someone else has put into a template, and a deploy's template lacks.
type dropped struct {
	// claim is the first of the claims that a container mounts, and path is where.
	claim, path string
	// others names the containers and the other volumes.
	others []string
}

// checkDropped refuses a write that would drop a claim which someone else has mounted, since the app would
// go on writing to a disk that vanishes with its pod. It warns of all else of theirs that goes.
func (d *Deployment) checkDropped(ctx context.Context, live, next *appsv1.Deployment) error {
	if gone := droppedFrom(live, next); gone.claim == "" && len(gone.others) == 0 {
		return nil
	}
	// A webhook that has added them will add them again.
	admitted, err := d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return retryIfNotFound(err)
	}
	gone := droppedFrom(live, admitted)
	if err := gone.refusal(d.Name); err != nil {
		return err
	}
	if len(gone.others) > 0 {
		d.writer.job.Warn(diagnose.PartsDropped, fmt.Sprintf(
			"a deploy replaces the whole template, so Deployment %s loses what podsvc had not written: %s", d.Name, strings.Join(gone.others, ", ")))
	}
	return nil
}

func (gone dropped) refusal(deployment string) error {
	if gone.claim == "" {
		return nil
	}
	return &diagnose.Cause{
		Reason: diagnose.Rejected,
		Message: fmt.Sprintf("someone has mounted claim %s at %s in Deployment %s, and the request would drop it, so that what is written there would be lost",
			gone.claim, gone.path, deployment),
		Hint: fmt.Sprintf(`Add {"claim": %q, "path": %q} to the request's volumes, which podsvc's operator can allow with --allow-fields volumes. `+
			"If the claim is no longer needed, take it out of the Deployment with kubectl first.", gone.claim, gone.path),
	}
}

func droppedFrom(live, next *appsv1.Deployment) (gone dropped) {
	was, now := &live.Spec.Template.Spec, &next.Spec.Template.Spec
	kept := slices.Concat(now.InitContainers, now.Containers)
	for _, c := range slices.Concat(was.InitContainers, was.Containers) {
		if !slices.ContainsFunc(kept, func(other corev1.Container) bool { return other.Name == c.Name }) {
			gone.others = append(gone.others, "container "+c.Name)
		}
	}
	for _, volume := range was.Volumes {
		if isOwnVolume(live, volume) || hasVolume(now, volume) {
			continue
		}
		path := pathOf(was, volume.Name)
		if claim := volume.PersistentVolumeClaim; claim != nil && path != "" && gone.claim == "" {
			gone.claim, gone.path = claim.ClaimName, path
		} else {
			gone.others = append(gone.others, "volume "+volume.Name)
		}
	}
	return gone
}

// hasVolume reports whether a pod still has a volume: a claim under any name, and any other under its own.
func hasVolume(pod *corev1.PodSpec, wanted corev1.Volume) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		if claim := wanted.PersistentVolumeClaim; claim != nil {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.ClaimName
		}
		return v.Name == wanted.Name
	})
}

// pathOf returns where a container has a volume, or "" if none has.
func pathOf(pod *corev1.PodSpec, volume string) string {
	for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		if at := slices.IndexFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume }); at >= 0 {
			return c.VolumeMounts[at].MountPath
		}
		if at := slices.IndexFunc(c.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == volume }); at >= 0 {
			return c.VolumeDevices[at].DevicePath
		}
	}
	return ""
}

// isOwnVolume reports whether a volume has come from a request. Someone else may give theirs a name like
// podsvc's, so for a claim it also asks who wrote that: podsvc is the manager that wrote the job's stamp.
func isOwnVolume(d *appsv1.Deployment, volume corev1.Volume) bool {
	if !manifest.IsOwnVolumeName(volume.Name) {
		return false
	}
	for _, manager := range d.ManagedFields {
		var fields map[string]any
		if manager.FieldsV1 == nil || json.Unmarshal(manager.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		wrote := func(path ...string) bool {
			_, found, _ := unstructured.NestedFieldNoCopy(fields, append([]string{"f:spec", "f:template"}, path...)...)
			return found
		}
		if wrote("f:spec", "f:volumes", fmt.Sprintf(`k:{"name":%q}`, volume.Name), "f:persistentVolumeClaim", "f:claimName") {
			return wrote("f:metadata", "f:annotations", "f:"+manifest.AnnotationJob)
		}
	}
	return true
}
