package podless

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// settled is an object whose finding does not depend on any other.
type settled struct {
	identity
	finding Finding
}

func (s *settled) Judge(Cluster) Finding { return s.finding }

// Existing keeps an object of a kind that has no status, such as a ConfigMap. It is well if it is there.
func Existing(object metav1.Object) Object { return &settled{identity: identityOf(object)} }

// ByConditions keeps an object of any kind, with what kstatus makes of its conditions.
func ByConditions(object *unstructured.Unstructured) Object {
	kept := &settled{identity: identityOf(object)}
	result, err := status.Compute(object)
	if err != nil {
		// Its status is not of the usual form, so it has no conditions to go by.
		return kept
	}
	const hint = "This is what the object says of itself. Its events, and the log of its controller, may say more."
	switch own, _ := object.Object["status"].(map[string]any); result.Status {
	case status.CurrentStatus:
		kept.finding.Unsure = len(own) == 0
	case status.FailedStatus:
		kept.finding = Finding{Cause: misconfigured(hint, "%s", diagnose.WithDetail("it has failed", saying(result)))}
	default:
		kept.finding = Finding{Cause: misconfigured(hint, "%s", diagnose.WithDetail("it is not ready", saying(result))), Slow: true}
		kept.finding.Since = diagnose.Latest(kept.changedAt, lastTransition(own), ptr.Deref(object.GetDeletionTimestamp(), metav1.Time{}).Time)
	}
	return kept
}

func saying(result *status.Result) string {
	if result.Message == "" && len(result.Conditions) > 0 {
		return cmp.Or(result.Conditions[0].Message, result.Conditions[0].Reason)
	}
	return result.Message
}

// lastTransition returns when one of the conditions in a status last changed, or the zero time.
func lastTransition(status map[string]any) (last time.Time) {
	conditions, _ := status["conditions"].([]any)
	for _, each := range conditions {
		condition, _ := each.(map[string]any)
		written, _ := condition["lastTransitionTime"].(string)
		at, _ := time.Parse(time.RFC3339, written) // One that cannot be read is the zero time.
		last = diagnose.Latest(last, at)
	}
	return last
}
