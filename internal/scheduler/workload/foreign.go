package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// dropped is what someone else has put into a template, and a deploy's template lacks.
type dropped struct {
	// claim is the first of their mounts of a claim, as a request would have it; nil if there is none.
	claim *spec.Volume
	// others names the containers and the other volumes.
	others []string
}

// checkDropped refuses a write that would drop a claim which someone else has mounted, since the app would
// go on writing to a disk that vanishes with its pod. It warns of all else of theirs that goes.
func (d *Deployment) checkDropped(ctx context.Context, live, next *appsv1.Deployment) error {
	if gone := droppedFrom(live, next); gone.claim == nil && len(gone.others) == 0 {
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
	if gone.claim == nil {
		return nil
	}
	mount, _ := json.Marshal(gone.claim) // It has only strings and booleans.
	return &diagnose.Cause{
		Reason: diagnose.Rejected,
		Message: fmt.Sprintf("someone has mounted claim %s at %s in Deployment %s, and this job would drop it, so that what is written there would be lost",
			gone.claim.Claim, gone.claim.Path, deployment),
		Hint: fmt.Sprintf("Send a release or a deploy that has %s in its volumes, which podsvc's operator can allow with --allow-fields volumes. "+
			"If the claim is no longer needed, take it out of the Deployment with kubectl first.", mount),
	}
}

func droppedFrom(live, next *appsv1.Deployment) (gone dropped) {
	was, now := &live.Spec.Template.Spec, &next.Spec.Template.Spec
	kept := slices.Concat(now.Containers, now.InitContainers)
	for _, c := range slices.Concat(was.Containers, was.InitContainers) {
		stays := slices.IndexFunc(kept, func(other corev1.Container) bool { return other.Name == c.Name })
		if stays < 0 {
			gone.others = append(gone.others, "container "+c.Name)
		}
		for _, mount := range claimMounts(was, &c) {
			// A container that goes writes nothing more, so it is enough that its claim stays.
			isKept := stays < 0 && hasClaim(now, mount.Claim) || stays >= 0 && slices.ContainsFunc(claimMounts(now, &kept[stays]), mount.isSameAs)
			isOwn := isOwnVolume(live, mount.volume) && (stays < 0 || isOwnMount(live, c.Name, mount.Path))
			if !isKept && !isOwn && gone.claim == nil {
				gone.claim = &mount.Volume
			}
		}
	}
	for _, volume := range was.Volumes {
		isKept := slices.ContainsFunc(now.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name })
		if claim := volume.PersistentVolumeClaim; claim != nil {
			isKept = hasClaim(now, claim.ClaimName)
		}
		if !isKept && !isOwnVolume(live, volume.Name) {
			gone.others = append(gone.others, "volume "+volume.Name)
		}
	}
	return gone
}

// claimMount is where a container has a claim, and volume is the name that the pod has for that.
type claimMount struct {
	spec.Volume
	volume string
}

func (m claimMount) isSameAs(other claimMount) bool {
	return m.Claim == other.Claim && path.Clean(m.Path) == path.Clean(other.Path) && m.SubPath == other.SubPath
}

func claimMounts(pod *corev1.PodSpec, c *corev1.Container) (mounts []claimMount) {
	add := func(volume, path, subPath string) {
		at := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == volume && v.PersistentVolumeClaim != nil })
		if at >= 0 {
			mounts = append(mounts, claimMount{spec.Volume{Path: path, SubPath: subPath, Claim: pod.Volumes[at].PersistentVolumeClaim.ClaimName}, volume})
		}
	}
	for _, mount := range c.VolumeMounts {
		add(mount.Name, mount.MountPath, mount.SubPath)
	}
	for _, device := range c.VolumeDevices {
		add(device.Name, device.DevicePath, "")
	}
	return mounts
}

func hasClaim(pod *corev1.PodSpec, claim string) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
	})
}

// isOwnVolume reports whether a volume has come from a request. Someone else may give theirs a name like podsvc's.
func isOwnVolume(d *appsv1.Deployment, name string) bool {
	return manifest.IsOwnVolumeName(name) && !writtenByOthers(d, "f:volumes", fmt.Sprintf(`k:{"name":%q}`, name), "f:persistentVolumeClaim", "f:claimName")
}

func isOwnMount(d *appsv1.Deployment, container, path string) bool {
	return !writtenByOthers(d, "f:containers", fmt.Sprintf(`k:{"name":%q}`, container), "f:volumeMounts", fmt.Sprintf(`k:{"mountPath":%q}`, path), "f:name")
}

// writtenByOthers asks the Deployment's managed fields about a field of its pods' spec. podsvc is the manager that wrote the job's stamp.
func writtenByOthers(d *appsv1.Deployment, field ...string) bool {
	for _, manager := range d.ManagedFields {
		var fields map[string]any
		if manager.FieldsV1 == nil || json.Unmarshal(manager.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		wrote := func(keys ...string) bool {
			_, found, _ := unstructured.NestedFieldNoCopy(fields, append([]string{"f:spec", "f:template"}, keys...)...)
			return found
		}
		if wrote(append([]string{"f:spec"}, field...)...) {
			return !wrote("f:metadata", "f:annotations", "f:"+manifest.AnnotationJob)
		}
	}
	return false
}
