package appcache

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

func TestATrimmedPodIsJudgedLikeTheWholeOne(t *testing.T) {
	paths, _ := filepath.Glob("../judge/diagnose/testdata/*/*.json")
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
		metav1.SetMetaDataAnnotation(&fixture.Pod.ObjectMeta, diagnose.AnnotationAppContainer, "shop-web")
		var events []judge.Event
		for i := range fixture.Events {
			events = append(events, judge.EventOf(&fixture.Events[i]))
		}
		judge := func(pod *corev1.Pod) []any {
			policy := diagnose.Policy{WaitLimits: judge.DefaultWaitLimits(), Began: fixture.Pod.CreationTimestamp.Time}
			return []any{
				diagnose.Pod(pod, events, fixture.At, policy, diagnose.Memory{}), diagnose.Pod(pod, events, fixture.At.Add(time.Hour), policy, diagnose.Memory{}),
				diagnose.WaitingFor(pod, events), diagnose.CommandWarnings(pod),
			}
		}
		if pods++; !reflect.DeepEqual(judge(fixture.Pod), judge(TrimPod(fixture.Pod).Object)) {
			t.Errorf("%s: trimming has dropped a field that package diagnose reads", path)
		}
	}
	if pods == 0 {
		t.Fatal("there are no fixtures")
	}
}
