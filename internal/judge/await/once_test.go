package await

import (
	"context"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// fakeEvidence has events by the name of their object, and one output for all containers.
type fakeEvidence struct {
	events map[string][]judge.Event
	output string
	reads  int
}

func (e *fakeEvidence) Events(_ context.Context, of *snapshot.Meta) []judge.Event {
	e.reads++
	return e.events[of.Name]
}

func (e *fakeEvidence) ClaimEvents(_ context.Context, _, claim string) []judge.Event {
	return e.events[claim]
}

func (e *fakeEvidence) LogTail(context.Context, string, string, string, judge.LogSource) string {
	return e.output
}

func lookAt(t *testing.T, workload kinds.Workload, evidence Evidence) Verdict {
	return Once(t.Context(), assess.HealthyNow(workload, assess.JobWait{}), snapshot.Of(workload.Object), evidence)
}

func TestOneLookAtAHealthyPodReadsNothing(t *testing.T) {
	evidence := &fakeEvidence{}
	if got := lookAt(t, kinds.Pod(ready()[0]), evidence); !reflect.DeepEqual(got, Verdict{Health: assess.Running, Desired: 1, Ready: 1}) || evidence.reads > 0 {
		t.Errorf("got %+v, after %d reads", got, evidence.reads)
	}
}

func TestOneLookAtAFailedPodHasItsEventsAndItsLog(t *testing.T) {
	evidence := &fakeEvidence{events: map[string][]judge.Event{"one": {{Reason: "Pulled"}}}, output: "no database"}
	got := lookAt(t, kinds.Pod(exited(3)[0]), evidence)
	if p := got.Problem; got.Health != assess.Down || p.Reason != judge.NonZeroExit || p.Pod != "one" || len(p.Events) != 1 || p.LogTail != "no database" {
		t.Errorf("got %s: %+v", got.Health, p)
	}
}

func TestOneLookFollowsAnUnboundClaimToItsEvents(t *testing.T) {
	pod := starting()[0]
	pod.Object.Spec.NodeName = ""
	pod.Object.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	got := lookAt(t, kinds.Pod(pod), &fakeEvidence{events: map[string][]judge.Event{"data": {{Message: "no such class"}}}})
	if p := got.Problem; p == nil || p.Pod != "one" || !strings.HasSuffix(p.Message, "which has no volume: no such class") {
		t.Errorf("got %+v", p)
	}
}

func TestOneLookReadsWhyADeploymentHasNoReplicaSet(t *testing.T) {
	d := &snapshot.Deployment{Meta: snapshot.Meta{Name: "web", UID: "web"}, Replicas: 1}
	refused := judge.Event{Reason: "ReplicaSetCreateError", Message: `admission webhook "policy" denied the request: no`}
	got := lookAt(t, kinds.Deployment(d), &fakeEvidence{events: map[string][]judge.Event{"web": {refused}}})
	if got.Health != assess.Down || got.Problem.Reason != judge.Rejected {
		t.Errorf("got %+v", got)
	}
}
