package await

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// rolloutSource shows a Deployment and its ReplicaSet, with the cached pods.
type rolloutSource struct {
	fakeSource
	replicas int32
	failure  string
}

func (s *rolloutSource) Snapshot() snapshot.Snapshot {
	objects := snapshot.Of(
		&snapshot.Deployment{Meta: snapshot.Meta{Name: "web", UID: "web"}, Replicas: s.replicas, Observed: true},
		&snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "set", Owner: "web"}, Replicas: s.replicas, Failure: s.failure},
	)
	for _, pod := range s.cached {
		objects.Put(pod)
	}
	objects.Recovered = s.recovered
	return objects
}

func rolledOut() assess.Goal {
	return assess.RolledOut(assess.Rollout{Name: "web", UID: "web", Replicas: 1}, judge.DefaultWaitLimits())
}

func TestAQuotaFailsARolloutAfterAnOutageOnlyOnceItsReplicaSetHasBeenWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, woken := &rolloutSource{replicas: 1, failure: `pods "a" is forbidden: exceeded quota: q`}, 0
		source.recovered = time.Now()
		_, err := waitAMinute(t, rolledOut(), source, Options{WakeReplicaSet: func() { woken++ }})
		if !judge.HasReason(err, judge.QuotaExceeded) || woken == 0 {
			t.Errorf("%v, having woken it %d times", err, woken)
		}
	})
}

func TestAScaleToZeroWithNoAutoscalerInterruptsARollout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took, err := waitAMinute(t, rolledOut(), &rolloutSource{}, Options{}); !judge.HasReason(err, judge.Interrupted) || took > 0 {
			t.Errorf("%v, after %s", err, took)
		}
	})
}

func TestADeadlineEndsTheLingeringForAHookAsASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, serving, stopping := time.Now(), ready()[0], ready()[0]
		serving.Owner, stopping.UID, stopping.Object.DeletionTimestamp = "set", "old", new(metav1.Now())
		stopping.Object.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
		source := &rolloutSource{fakeSource: fakeSource{cached: []*snapshot.Pod{serving, stopping}}, replicas: 1}
		_, err := Until(t.Context(), rolledOut(), source, &Options{Deadline: Deadline{At: began.Add(time.Second)}})
		if took := time.Since(began); err != nil || took != time.Second || source.refreshes > 0 {
			t.Errorf("%v, after %s and %d live reads", err, took, source.refreshes)
		}
	})
}

func TestNotEvenAnOutageTakesADeadlineBeyondItsLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &rolloutSource{replicas: 1}
		source.recovered = time.Now().Add(59 * time.Second)
		options := Options{Deadline: Deadline{Latest: Bound{At: time.Now().Add(time.Minute)}}}
		if took, err := waitAMinute(t, rolledOut(), source, options); !judge.HasReason(err, judge.TimedOut) || took != time.Minute {
			t.Errorf("%v, after %s", err, took)
		}
	})
}
