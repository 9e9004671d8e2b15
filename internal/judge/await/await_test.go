package await

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/retry"
)

// fakeSource shows cached until it is refreshed, and live from then on.
type fakeSource struct {
	cached, live []*snapshot.Pod
	recovered    time.Time
	// awayUntil is when live reads begin to work.
	awayUntil time.Time
	events    []judge.Event
	output    string
	refreshes int
	refusal   error
}

func (s *fakeSource) Snapshot() snapshot.Snapshot {
	objects := snapshot.Snapshot{Pods: map[types.UID]*snapshot.Pod{}, Changed: []types.UID{"one"}, Recovered: s.recovered}
	for _, pod := range s.cached {
		objects.Pods[pod.UID] = pod
	}
	return objects
}

func (s *fakeSource) Changed() <-chan struct{} { return nil }

func (s *fakeSource) Refresh(context.Context) error {
	time.Sleep(time.Until(s.awayUntil))
	s.refreshes, s.cached = s.refreshes+1, s.live
	return s.refusal
}

func (s *fakeSource) RefreshKills(context.Context) error { return nil }

func (s *fakeSource) Autoscaler(context.Context, string) (string, error) { return "", nil }

func (s *fakeSource) Events(context.Context, *snapshot.Meta) ([]judge.Event, error) {
	return s.events, nil
}

func (s *fakeSource) ClaimEvents(context.Context, string, string) []judge.Event { return nil }

func (s *fakeSource) LogTail(context.Context, string, string, string, judge.LogSource) string {
	return s.output
}

func podIn(state corev1.ContainerState) []*snapshot.Pod {
	return []*snapshot.Pod{{Meta: snapshot.Meta{Name: "one", UID: "one"}, Object: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "one"},
		Spec:       corev1.PodSpec{NodeName: "node", RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "app"}}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: state}}},
	}}}
}

func exited(code int32) []*snapshot.Pod {
	pods := podIn(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}})
	if pods[0].Object.Status.Phase = corev1.PodFailed; code == 0 {
		pods[0].Object.Status.Phase = corev1.PodSucceeded
	}
	return pods
}

func ready() []*snapshot.Pod {
	pods := podIn(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	status := &pods[0].Object.Status
	status.Phase, status.ContainerStatuses[0].Ready = corev1.PodRunning, true
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	return pods
}

func starting() []*snapshot.Pod { return podIn(corev1.ContainerState{}) }

func podReady() assess.Goal { return podReadyFor(0) }

func podReadyFor(minReady time.Duration) assess.Goal {
	return assess.PodReady(snapshot.PodRef{Name: "one", UID: "one"}, minReady, judge.DefaultWaitLimits())
}

// waitAMinute waits with a deadline a minute away, and returns how long that took on the fake clock.
func waitAMinute(t *testing.T, goal assess.Goal, source Source, options Options) (time.Duration, error) {
	began := time.Now()
	options.Deadline.At = began.Add(time.Minute)
	_, err := Until(t.Context(), goal, source, &options)
	return time.Since(began), err
}

func TestAFailureThatOnlyTheCacheShowsDoesNotStand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := waitAMinute(t, podReady(), &fakeSource{live: exited(0)}, Options{}); err != nil {
			t.Error(err)
		}
	})
}

func TestAnAbsenceThatOnlyTheCacheShowsIsNoSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took, err := waitAMinute(t, assess.FewLeft(0, assess.FailOnStuck), &fakeSource{live: starting()}, Options{})
		if !judge.HasReason(err, judge.TimedOut) || took != time.Minute {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestAPlainSuccessTakesNoLiveRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fakeSource{cached: ready()}
		if _, err := waitAMinute(t, podReady(), source, Options{}); err != nil || source.refreshes > 0 {
			t.Errorf("%v, after %d live reads", err, source.refreshes)
		}
	})
}

func TestAPodThatStaysReadyOnlyInAStalledWatchIsNoSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := waitAMinute(t, podReadyFor(5*time.Second), &fakeSource{cached: ready(), live: exited(3)}, Options{}); !judge.HasReason(err, judge.NonZeroExit) {
			t.Error(err)
		}
	})
}

func TestARefusedLiveReadEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fakeSource{cached: starting(), refusal: &judge.Failure{Reason: judge.Rejected}}
		if _, err := waitAMinute(t, podReady(), source, Options{}); !errors.Is(err, source.refusal) {
			t.Error(err)
		}
	})
}

func TestNothingFailsWhileTheAPIServerIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fakeSource{cached: starting(), live: exited(0), awayUntil: time.Now().Add(time.Hour)}
		if took, err := waitAMinute(t, podReady(), source, Options{}); err != nil || took < time.Hour {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestNothingTimesOutJustAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fakeSource{cached: starting(), live: starting(), recovered: time.Now().Add(50 * time.Second)}
		if took, err := waitAMinute(t, podReady(), source, Options{}); !judge.HasReason(err, judge.TimedOut) || took != 80*time.Second {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestAWaitCanBeStoppedOrShortened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closed, source := make(chan struct{}), &fakeSource{cached: starting(), live: starting()}
		close(closed)
		if took, err := waitAMinute(t, podReady(), source, Options{Stop: closed}); !errors.Is(err, retry.ErrStopped) || took != 0 {
			t.Errorf("stopped: after %s: %v", took, err)
		}
		source.recovered = time.Now()
		for to, want := range map[time.Duration]time.Duration{5 * time.Second: 5 * time.Second, time.Hour: time.Minute} {
			if took, err := waitAMinute(t, podReady(), source, Options{Shorten: closed, ShortenTo: to}); !judge.HasReason(err, judge.TimedOut) || took != want {
				t.Errorf("shortened to %s: after %s: %v", to, took, err)
			}
		}
	})
}

func TestAFailureHasTheLastEventsAndTheLogAsEvidence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fakeSource{cached: exited(1), live: exited(1), output: "exec /start: exec format error\n"}
		for n := range int32(30) {
			source.events = append(source.events, judge.Event{Count: n})
		}
		look, err := Until(t.Context(), podReady(), source, &Options{Deadline: Deadline{At: time.Now().Add(time.Minute)}})
		if look.Failure == nil {
			t.Fatal(err)
		}
		look.AddEvidence(t.Context(), source)
		if failure := judge.FailureOf(err); failure.Reason != judge.StartFailed || failure.Pod != "one" || !slices.Equal(failure.Events, source.events[10:]) {
			t.Errorf("%v: %+v", failure, failure)
		}
	})
}
