package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestAnEventsTime(t *testing.T) {
	// Each step fills in a field that outranks those before it, and holds an earlier time.
	var event corev1.Event
	for _, step := range []struct {
		fill  func()
		time  time.Time
		count int32
	}{
		{func() {}, time.Time{}, 1},
		{func() { event.CreationTimestamp = stamp(4) }, at(4), 1},
		{func() { event.EventTime = metav1.NewMicroTime(at(3)) }, at(3), 1},
		{func() { event.LastTimestamp, event.Count = stamp(2), 5 }, at(2), 5},
		{func() { event.Series = &corev1.EventSeries{} }, at(2), 5},
		{func() { event.Series.LastObservedTime = metav1.NewMicroTime(at(1)) }, at(1), 1},
		{func() { event.Series.Count = 7 }, at(1), 7},
	} {
		step.fill()
		if got := judge.EventOf(&event); !got.Time.Equal(step.time) || got.Count != step.count {
			t.Errorf("got %+v, want %v and a count of %d", got, step.time, step.count)
		}
	}
}

func TestTheNewestOfEachSortIsKeptInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var events []judge.Event
		newest := map[string]judge.Event{}
		for second, probe := range rapid.SliceOfN(rapid.SampledFrom([]string{"Readiness", "Liveness", "Startup"}), 1, 30).Draw(t, "probes") {
			newest[probe] = appEvent(second, "Unhealthy", fmt.Sprintf("%s probe failed: %d", probe, second))
			events = append(events, newest[probe])
		}
		var kept []judge.Event
		for _, event := range rapid.Permutation(events).Draw(t, "arrival") {
			given, before := kept, slices.Clone(kept)
			var changed bool
			if kept, changed = judge.KeepEvent(given, event); !slices.Equal(given, before) || changed == slices.Equal(kept, before) {
				t.Fatalf("%v became %v, the argument is now %v, and changed is %t", before, kept, given, changed)
			}
		}
		for _, event := range newest {
			if len(kept) != len(newest) || !slices.Contains(kept, event) {
				t.Fatalf("kept %v, want %v", kept, newest)
			}
		}
		if want, failing := newest["Readiness"]; failing {
			f := firstLook(podWith(appIs(runs(0))), 40, rapid.Permutation(events).Draw(t, "unsorted")...)
			if f.Cause == nil || !strings.HasSuffix(f.Cause.Message, want.Message) {
				t.Fatalf("got %+v, want %q", f.Cause, want.Message)
			}
		}
	})
}
