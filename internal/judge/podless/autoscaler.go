package podless

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/judge"
)

func autoscalers() Kind {
	return Kind{"HorizontalPodAutoscaler", "hpa", autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), func(object runtime.Object) Object {
		whole := object.(*autoscalingv2.HorizontalPodAutoscaler)
		target := whole.Spec.ScaleTargetRef
		kept := &Autoscaler{identity: identityOf(whole), TargetKind: schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind(), Target: target.Name}
		for _, c := range whole.Status.Conditions {
			// ScalingDisabled means that its target is scaled to 0.
			if c.Type == autoscalingv2.ScalingActive && c.Status == corev1.ConditionFalse && c.Reason != "ScalingDisabled" {
				kept.inactive = c.Message
			}
		}
		return kept
	}}
}

// Autoscaler is a HorizontalPodAutoscaler.
type Autoscaler struct {
	identity
	TargetKind schema.GroupKind
	Target     string
	// inactive says why it cannot work out a count, if it cannot.
	inactive string
}

// Judge implements Object. A new autoscaler has no metrics for a minute, so that is only a warning.
func (a *Autoscaler) Judge(c Cluster) Finding {
	switch {
	case isMissing(c, a.TargetKind, a.Target):
		return a.missing("Correct the apiVersion, kind and name in scaleTargetRef.", "its target, %s %s, does not exist", a.TargetKind, a.Target)
	case a.inactive != "":
		return Finding{Warnings: []judge.Warning{warning(judge.NoMetrics, "it does not scale: %s", a.inactive)}}
	default:
		return Finding{}
	}
}
