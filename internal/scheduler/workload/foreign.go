package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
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
	admitted, err := d.dryRunUpdate(ctx, next)
	if err != nil {
		return err
	}
	gone := droppedFrom(live, admitted)
	if err := gone.refusal(d.Name); err != nil {
		return err
	}
	if len(gone.others) > 0 {
		d.writer.job.Warn(judge.PartsDropped, fmt.Sprintf(
			"a deploy replaces the whole template, so Deployment %s loses what podsvc had not written: %s", d.Name, strings.Join(gone.others, ", ")))
	}
	return nil
}

func (gone dropped) refusal(deployment string) error {
	if gone.claim == nil {
		return nil
	}
	mount, _ := json.Marshal(gone.claim) // It has only strings and booleans.
	return &judge.Failure{
		Reason: judge.Rejected,
		Message: fmt.Sprintf("someone has mounted claim %s at %s in Deployment %s, and this job would drop it, so that what is written there would be lost",
			gone.claim.Claim, gone.claim.Path, deployment),
		Hint: fmt.Sprintf("Send a release or a deploy that has %s in its volumes, which podsvc's operator can allow with --allow-fields volumes. "+
			"If the claim is no longer needed, take it out of the Deployment with kubectl first.", mount),
	}
}

func droppedFrom(live, next *appsv1.Deployment) (gone dropped) {
	was, now := &live.Spec.Template.Spec, &next.Spec.Template.Spec
	kept, writers := slices.Concat(now.Containers, now.InitContainers), managersOf(live)
	keptNames, keptClaims := sets.New[string](), sets.New(slices.Collect(maps.Values(claimsOf(now)))...)
	for _, volume := range now.Volumes {
		keptNames.Insert(volume.Name)
	}
	for _, c := range slices.Concat(was.Containers, was.InitContainers) {
		stays, keptMounts := slices.IndexFunc(kept, func(other corev1.Container) bool { return other.Name == c.Name }), sets.New[spec.Volume]()
		if stays < 0 {
			gone.others = append(gone.others, "container "+c.Name)
		} else {
			for _, mount := range claimMounts(now, &kept[stays]) {
				keptMounts.Insert(mount.cleaned())
			}
		}
		for _, mount := range claimMounts(was, &c) {
			// A container that goes writes nothing more, so it is enough that its claim stays.
			isKept := stays < 0 && keptClaims.Has(mount.Claim) || keptMounts.Has(mount.cleaned())
			isOwn := writers.isOwnVolume(mount.volume) && (stays < 0 || writers.isOwnMount(c.Name, mount.Path))
			if !isKept && !isOwn && gone.claim == nil {
				gone.claim = &mount.Volume
			}
		}
	}
	for _, volume := range was.Volumes {
		isKept := keptNames.Has(volume.Name)
		if claim := volume.PersistentVolumeClaim; claim != nil {
			isKept = keptClaims.Has(claim.ClaimName)
		}
		if !isKept && !writers.isOwnVolume(volume.Name) {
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

// cleaned returns what is equal for two mounts of the same thing at the same place.
func (m claimMount) cleaned() spec.Volume {
	return spec.Volume{Claim: m.Claim, Path: path.Clean(m.Path), SubPath: m.SubPath}
}

func claimMounts(pod *corev1.PodSpec, c *corev1.Container) (mounts []claimMount) {
	claims := claimsOf(pod)
	add := func(volume, path, subPath string) {
		if claim, isClaim := claims[volume]; isClaim {
			mounts = append(mounts, claimMount{spec.Volume{Path: path, SubPath: subPath, Claim: claim}, volume})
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

// claimsOf returns the names of a pod's claims, by those of their volumes.
func claimsOf(pod *corev1.PodSpec) map[string]string {
	claims := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims[volume.Name] = volume.PersistentVolumeClaim.ClaimName
		}
	}
	return claims
}

// managers returns the fields that each manager of a Deployment has written. They are decoded when they are first needed.
type managers func() []map[string]any

func managersOf(d *appsv1.Deployment) managers {
	return sync.OnceValue(func() (all []map[string]any) {
		for _, manager := range d.ManagedFields {
			var fields map[string]any
			if manager.FieldsV1 != nil && json.Unmarshal(manager.FieldsV1.GetRawBytes(), &fields) == nil {
				all = append(all, fields)
			}
		}
		return all
	})
}

// isOwnVolume reports whether a volume has come from a request. Someone else may give theirs a name like podsvc's.
func (m managers) isOwnVolume(name string) bool {
	return manifest.IsOwnVolumeName(name) && !m.writtenByOthers("f:volumes", fmt.Sprintf(`k:{"name":%q}`, name), "f:persistentVolumeClaim", "f:claimName")
}

func (m managers) isOwnMount(container, path string) bool {
	return !m.writtenByOthers("f:containers", fmt.Sprintf(`k:{"name":%q}`, container), "f:volumeMounts", fmt.Sprintf(`k:{"mountPath":%q}`, path), "f:name")
}

// writtenByOthers is about a field of the pods' spec. podsvc is the manager that wrote the job's stamp.
func (m managers) writtenByOthers(field ...string) bool {
	for _, fields := range m() {
		wrote := func(keys ...string) bool {
			_, found, _ := unstructured.NestedFieldNoCopy(fields, append([]string{"f:spec", "f:template"}, keys...)...)
			return found
		}
		if wrote(append([]string{"f:spec"}, field...)...) {
			return !wrote("f:metadata", "f:annotations", "f:"+judge.AnnotationJob)
		}
	}
	return false
}
