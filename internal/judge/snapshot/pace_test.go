package snapshot

import (
	"encoding/json"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestTheUsualPaceKeepsWhatSomeoneElseHasSet(t *testing.T) {
	rolling, recreate := appsv1.DeploymentStrategy{Type: "RollingUpdate"}, appsv1.DeploymentStrategy{Type: "Recreate"}
	note := PaceNote{
		Usual: Pace{Strategy: rolling, MinReadySeconds: 5, ProgressDeadlineSeconds: new(int32(600))},
		Set:   Pace{Strategy: rolling, MinReadySeconds: judge.HoldSeconds, ProgressDeadlineSeconds: new(judge.NoProgressDeadline)},
	}
	text, _ := json.Marshal(note)
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{judge.AnnotationPace: string(text)}}}
	note.Set.ApplyTo(d)
	d.Spec.Strategy = recreate
	if got := UsualPace(d); got.MinReadySeconds != 5 || *got.ProgressDeadlineSeconds != 600 || got.Strategy != recreate || !TrimDeployment(d).OnHold {
		t.Errorf("got %+v", got)
	}

	for _, damaged := range []string{"", "null", "[1]", "{"} {
		if d.Annotations[judge.AnnotationPace] = damaged; PaceNoteOf(d) != nil {
			t.Errorf("%q reads as a note", damaged)
		}
	}
}
