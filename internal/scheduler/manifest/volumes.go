package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// addVolumes mounts a request's volumes in the pod's one container. Those with the same
// source share a volume of the pod, since a claim that is listed twice never gets mounted.
func addVolumes(pod *corev1.PodSpec, volumes []spec.Volume) {
	app := &pod.Containers[0]
	for _, volume := range volumes {
		source := sourceOf(volume)
		at := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return equality.Semantic.DeepEqual(v.VolumeSource, source) })
		if at < 0 || volume.EmptyDir {
			at, pod.Volumes = len(pod.Volumes), append(pod.Volumes, corev1.Volume{Name: unusedVolumeName(pod), VolumeSource: source})
		}
		app.VolumeMounts = slices.DeleteFunc(app.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == volume.Path })
		app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{
			Name: pod.Volumes[at].Name, MountPath: volume.Path, ReadOnly: volume.ReadOnly, SubPath: volume.SubPath,
		})
	}
}

const volumePrefix = "volume-"

// IsOwnVolumeName reports whether a manifest could have a volume of this name.
func IsOwnVolumeName(name string) bool {
	number, hasPrefix := strings.CutPrefix(name, volumePrefix)
	_, err := strconv.ParseUint(number, 10, 32)
	return hasPrefix && err == nil || name == objectStoreSecret
}

func unusedVolumeName(pod *corev1.PodSpec) string {
	for n := len(pod.Volumes) + 1; ; n++ {
		name := fmt.Sprint(volumePrefix, n)
		if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			return name
		}
	}
}

func sourceOf(volume spec.Volume) corev1.VolumeSource {
	switch {
	case volume.Claim != "":
		return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.Claim}}
	case volume.Secret != "":
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: volume.Secret}}
	case volume.ConfigMap != "":
		return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: volume.ConfigMap}}}
	default:
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	}
}
