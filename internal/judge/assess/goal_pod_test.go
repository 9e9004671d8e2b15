package assess

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func TestAnExitCodeCountsOnlyWithAllOfTheInput(t *testing.T) {
	const waits, succeeds = "waits", "succeeds"
	for mark, want := range map[string][2]string{
		"":                   {succeeds, succeeds},
		judge.InputBegun:     {waits, judge.Interrupted},
		judge.InputComplete:  {waits, judge.Interrupted},
		judge.InputDelivered: {succeeds, succeeds},
		judge.InputBroken:    {judge.Interrupted, judge.Interrupted},
	} {
		object := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{judge.AnnotationInput: mark}}}
		var check inputCheck
		for look, after := range []time.Duration{0, inputGrace} {
			r := Result{Met: true, ExitCode: new(int32(0))}
			check.overrule(&r, &Pod{Pod: &snapshot.Pod{Object: object}}, time.Unix(1, 0).Add(after))
			got := waits
			if r.Met {
				got = succeeds
			} else if r.Fatal {
				got = r.Cause.Reason
			}
			if got != want[look] {
				t.Errorf("marked %q, %s after the exit: got %s, want %s", mark, after, got, want[look])
			}
		}
	}
}
