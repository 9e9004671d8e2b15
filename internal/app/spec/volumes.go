package spec

import (
	"math"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

func readVolumes(v value) []Volume {
	taken := map[string]bool{}
	return readObjects(v, "a path, and a claim, secret, config_map or empty_dir", func(o *object) Volume {
		mountPath := o.get("path").required()
		volume := Volume{
			Path: readMountPath(mountPath), ReadOnly: o.get("read_only").boolean(false), SubPath: readSubPath(o.get("sub_path")),
			Claim: readObjectName(o.get("claim")), Secret: readObjectName(o.get("secret")),
			ConfigMap: readObjectName(o.get("config_map")), EmptyDir: o.get("empty_dir").boolean(false),
		}
		sources := slices.DeleteFunc([]bool{volume.Claim != "", volume.Secret != "", volume.ConfigMap != "", volume.EmptyDir}, func(set bool) bool { return !set })
		if len(sources) != 1 {
			o.fail(`must have exactly one of claim, secret, config_map and "empty_dir": true`)
		}
		if taken[volume.Path] {
			mountPath.fail("is the path of an earlier volume too")
		}
		taken[volume.Path] = true
		return volume
	})
}

func readMountPath(v value) string {
	mountPath := path.Clean(v.trimmedText())
	if !path.IsAbs(mountPath) || mountPath == "/" || strings.ContainsAny(mountPath, ":\x00") {
		v.fail("must be an absolute path below /, with no colon")
	}
	return mountPath
}

func readSubPath(v value) string {
	subPath := v.trimmedText()
	if path.IsAbs(subPath) || slices.Contains(strings.Split(subPath, "/"), "..") || strings.ContainsRune(subPath, 0) {
		v.fail("must be a relative path that stays inside the volume")
	}
	return subPath
}

// readTolerations reads tolerations as Kubernetes writes them, and applies its rules.
func readTolerations(v value) []corev1.Toleration {
	return readObjects(v, "a key, operator, value and effect", func(o *object) corev1.Toleration {
		key, operator, text, seconds := o.get("key"), o.get("operator"), o.get("value"), o.get("tolerationSeconds")
		t := corev1.Toleration{
			Key: key.trimmedText(), Value: strings.TrimSpace(text.text()), Operator: oneOf(operator, corev1.TolerationOpEqual, corev1.TolerationOpExists),
			Effect: oneOf(o.get("effect"), corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
		}
		if n := seconds.optionalInteger(0, math.MaxInt32); n != nil {
			t.TolerationSeconds = new(int64(*n))
		}
		switch {
		case t.Key != "" && len(content.IsLabelKey(t.Key)) > 0:
			key.fail(keyRule)
		case t.Key == "" && t.Operator != corev1.TolerationOpExists:
			key.fail(`is required, unless the operator is "Exists"`)
		case t.Value != "" && t.Operator == corev1.TolerationOpExists:
			text.fail(`must be left out if the operator is "Exists"`)
		case len(content.IsLabelValue(t.Value)) > 0:
			text.fail("must be empty, or " + nameRule)
		case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
			seconds.fail(`needs the effect "NoExecute"`)
		}
		return t
	})
}
