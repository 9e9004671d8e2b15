package status

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// fixture is a file of package diagnose's testdata. It is its own Evidence.
type fixture struct {
	*missingEvidence
	At       time.Time
	Refusal  string
	Pod      *corev1.Pod
	Recorded []corev1.Event `json:"events"`
}

func (f fixture) Events(context.Context, *snapshot.Meta) (events []judge.Event) {
	for i := range f.Recorded {
		events = append(events, judge.EventOf(&f.Recorded[i]))
	}
	return events
}

// standing returns the health and the problem's reason now. A refusal is that of a ReplicaSet with no pod.
func (f fixture) standing(ctx context.Context) string {
	d := &snapshot.Deployment{Meta: snapshot.Meta{UID: "deployment"}, Replicas: 1}
	rs := &snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "set", Owner: d.UID}, Replicas: 1, Failure: f.Refusal, FailingSince: f.At}
	goal, objects := assess.HealthyNow(kinds.Deployment(d), assess.JobWait{}), snapshot.Of(d, rs)
	if f.Pod != nil {
		f.Pod.UID = types.UID(f.Pod.Name)
		pod := appcache.TrimPod(f.Pod)
		pod.Owner, objects = rs.UID, snapshot.Of(d, rs, pod)
		if f.Pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			goal = assess.HealthyNow(kinds.Pod(pod), assess.JobWait{})
		}
	}
	standing := await.Once(ctx, goal, objects, f)
	if standing.Problem != nil {
		return string(standing.Health) + " " + standing.Problem.Reason
	}
	return string(standing.Health)
}

func TestEachFixtureHasItsExpectedStatus(t *testing.T) {
	table, err := os.ReadFile("testdata/statuses.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for line := range strings.Lines(string(table)) {
		name, statuses, _ := strings.Cut(line, " ")
		want[name] = strings.Join(strings.Fields(statuses), " ")
	}
	paths, _ := filepath.Glob("../judge/diagnose/testdata/*/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		f := fixture{missingEvidence: &missingEvidence{}}
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &f) != nil {
			t.Fatalf("%s cannot be read: %v", path, err)
		}
		var got string
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(f.At))
			got = f.standing(t.Context())
			time.Sleep(time.Hour)
			got += " | " + f.standing(t.Context())
		})
		if name := strings.TrimSuffix(filepath.Base(path), ".json"); got != want[name] {
			t.Errorf("%s: got %s, want %s", name, got, want[name])
		}
	}
}
