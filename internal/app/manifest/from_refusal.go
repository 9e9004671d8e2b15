package manifest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// Refusal says what a template has that no request could ask for, so that a run must not borrow it, or returns "".
func (o Options) Refusal(template *corev1.PodTemplateSpec, app *corev1.Container) string {
	pod := &template.Spec
	switch {
	case pod.HostNetwork || pod.HostPID || pod.HostIPC || slices.ContainsFunc(app.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }):
		return "the node's network or processes"
	case slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }):
		return "a path on the node"
	case podIsPrivileged(pod.SecurityContext) || containerIsPrivileged(app.SecurityContext):
		return "privileges"
	}

	borrowed, used := Borrow(template, app).pod, spec.AllowNone
	for _, v := range borrowed.Volumes {
		plain := v.PersistentVolumeClaim != nil || v.Secret != nil || v.ConfigMap != nil || v.EmptyDir != nil || v.Projected != nil || v.DownwardAPI != nil
		if !plain {
			return "volume " + v.Name + ", which is of a kind that podsvc does not mount"
		}
		if !isObjectStore(v) {
			used |= spec.AllowVolumes
		}
	}
	if len(pod.Tolerations) > 0 {
		used |= spec.AllowTolerations
	}
	if pod.ServiceAccountName != "" && pod.ServiceAccountName != "default" {
		used |= spec.AllowServiceAccount
	}
	if refused := used &^ o.Allowed; refused != 0 {
		return refused.String() + ", which podsvc's operator has not allowed with --allow-fields"
	}
	return ""
}

func podIsPrivileged(s *corev1.PodSecurityContext) bool {
	return s != nil && (len(s.Sysctls) > 0 || isUnconfined(s.SeccompProfile, s.AppArmorProfile, s.SELinuxOptions, s.WindowsOptions))
}

func containerIsPrivileged(s *corev1.SecurityContext) bool {
	if s == nil {
		return false
	}
	// Pod Security's restricted level lets a container that has dropped all capabilities add this one.
	addsCapability := s.Capabilities != nil && slices.ContainsFunc(s.Capabilities.Add, func(c corev1.Capability) bool { return c != "NET_BIND_SERVICE" })
	return s.Privileged != nil && *s.Privileged || addsCapability || s.ProcMount != nil && *s.ProcMount != corev1.DefaultProcMount ||
		isUnconfined(s.SeccompProfile, s.AppArmorProfile, s.SELinuxOptions, s.WindowsOptions)
}

func isUnconfined(seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile, seLinux *corev1.SELinuxOptions, windows *corev1.WindowsSecurityContextOptions) bool {
	return seccomp != nil && seccomp.Type == corev1.SeccompProfileTypeUnconfined ||
		appArmor != nil && appArmor.Type == corev1.AppArmorProfileTypeUnconfined ||
		seLinux != nil && seLinux.Type+seLinux.User+seLinux.Role != "" ||
		windows != nil && windows.HostProcess != nil && *windows.HostProcess
}
