package snapshot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

func TestEachFixturesPodGetsTheSameVerdictOnceItIsTrimmed(t *testing.T) {
	paths, _ := filepath.Glob("../diagnose/testdata/*/*.json")
	pods := 0
	for _, path := range paths {
		var fixture struct {
			At     time.Time
			Pod    *corev1.Pod
			Events []corev1.Event
		}
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &fixture) != nil {
			t.Fatalf("%s cannot be read: %v", path, err)
		}
		if fixture.Pod == nil {
			continue
		}
		pods++
		var events []judge.Event
		for i := range fixture.Events {
			events = append(events, judge.EventOf(&fixture.Events[i]))
		}
		verdict := func(pod *corev1.Pod) []any {
			policy := diagnose.Policy{WaitLimits: judge.DefaultWaitLimits(), Began: fixture.Pod.CreationTimestamp.Time}
			return []any{
				diagnose.Pod(pod, events, fixture.At, policy, diagnose.Memory{}), diagnose.Pod(pod, events, fixture.At.Add(time.Hour), policy, diagnose.Memory{}),
				diagnose.WaitingFor(pod, events), diagnose.CommandWarnings(pod),
			}
		}
		trimmed := TrimPod(fixture.Pod, "shop-web")
		metav1.SetMetaDataAnnotation(&fixture.Pod.ObjectMeta, diagnose.AnnotationAppContainer, "shop-web")
		if !reflect.DeepEqual(verdict(fixture.Pod), verdict(trimmed.Object)) {
			t.Errorf("%s: trimming has dropped a field that package diagnose reads", path)
		}
	}
	if pods == 0 {
		t.Fatal("there are no fixtures")
	}
}

func ownedBy(kind string, uid types.UID) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: kind, UID: uid, Controller: new(true)}}
}

func TestAPodBelongsToTheDeploymentOfItsReplicaSet(t *testing.T) {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{UID: "web"}}
	d.Spec.Template.Labels = map[string]string{"tier": "web"}
	rs := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{UID: "set", OwnerReferences: ownedBy("Deployment", "web")}}
	rs.Spec.Template.Labels = map[string]string{"tier": "web", appsv1.DefaultDeploymentUniqueLabelKey: "abc"}
	own := TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "own", OwnerReferences: ownedBy("ReplicaSet", "set")}}, "")
	bare := TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "bare", Labels: rs.Spec.Template.Labels}}, "")
	objects := Of(TrimDeployment(d), TrimReplicaSet(rs), own, bare)

	set, owner := objects.OwnerOf(own)
	if owner != "web" || !own.Replicated || !set.Active() || set.Template != objects.Deployments["web"].Template {
		t.Errorf("the pod belongs to %q, through %+v", owner, set)
	}
	if _, owner := objects.OwnerOf(bare); owner != "" || bare.Replicated {
		t.Errorf("a bare pod with the same labels belongs to %q", owner)
	}
}

func TestARestartKeepsATemplatesShapeAndAnotherJobDoesNot(t *testing.T) {
	with := func(annotations map[string]string) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}}
	}
	written, other := with(map[string]string{judge.AnnotationJob: "1"}), with(map[string]string{judge.AnnotationJob: "2"})
	restarted := with(map[string]string{judge.AnnotationJob: "1", "kubectl.kubernetes.io/restartedAt": "now"})
	if TemplateHash(written) == TemplateHash(restarted) || ShapeHash(written) != ShapeHash(restarted) || ShapeHash(written) == ShapeHash(other) {
		t.Error("the hashes do not tell that")
	}
}

func TestAReplicaSetsFailureCountsOnlyForTheGenerationThatItHasSeen(t *testing.T) {
	for observed, want := range map[int64]string{1: "", 2: "exceeded quota"} {
		rs := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: observed,
			Conditions:         []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: "exceeded quota"}},
		}}
		if got := TrimReplicaSet(rs).Failure; got != want {
			t.Errorf("having seen generation %d: got %q", observed, got)
		}
	}
}

func TestAPodGainsOnlyEventsThatExplain(t *testing.T) {
	pod := &Pod{}
	told := pod.WithEvents([]judge.Event{{Reason: "Started"}, {Reason: "Killing"}})
	if len(told.Events) != 1 || pod.Events != nil || told.WithoutEvents().Events != nil {
		t.Errorf("the copy has %v, and the pod %v", told.Events, pod.Events)
	}
}
