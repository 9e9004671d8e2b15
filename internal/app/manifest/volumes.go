package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// addVolumes mounts a request's volumes in the pod's one container. Those with the same
// source share a volume of the pod, since a claim that is listed twice never gets mounted.
func addVolumes(pod *corev1.PodSpec, volumes []spec.Volume) {
	app, bySource, taken := &pod.Containers[0], map[string]string{}, map[string]bool{}
	for _, v := range slices.Backward(pod.Volumes) {
		bySource[v.VolumeSource.String()], taken[v.Name] = v.Name, true
	}
	paths := map[string]bool{}
	for _, volume := range volumes {
		paths[volume.Path] = true
	}
	app.VolumeMounts = slices.DeleteFunc(app.VolumeMounts, func(m corev1.VolumeMount) bool { return paths[m.MountPath] })

	number := len(pod.Volumes)
	for _, volume := range volumes {
		source := sourceOf(volume)
		key := source.String()
		if bySource[key] == "" || volume.EmptyDir {
			number++
			for taken[fmt.Sprint(volumePrefix, number)] {
				number++
			}
			bySource[key] = fmt.Sprint(volumePrefix, number)
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: bySource[key], VolumeSource: source})
		}
		app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{
			Name: bySource[key], MountPath: volume.Path, ReadOnly: volume.ReadOnly, SubPath: volume.SubPath,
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
