package scheduler_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/replay"
)

// A replay stops at any write that differs from the recording, so what the cluster did there is what today's writes make it do.

// stoppedPods returns the pods that a timeline shows being deleted, and those of them that were there before its first job.
func stoppedPods(timeline *replay.Timeline) (all, old []string) {
	var before []string
	for _, step := range timeline.Steps {
		switch change := step.Change; {
		case change == nil || change.Resource != "pods":
		case step.At == 0:
			before = append(before, change.Name)
		case change.Deleted || bytes.Contains(change.Patch, []byte(`"deletionTimestamp"`)):
			all = append(all, change.Name)
		}
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(pod string) bool { return !slices.Contains(before, pod) })
}

func TestACanaryThatIsStoppedIsRemovedAndNoOldPodIs(t *testing.T) {
	eachTimelineNamed(t, "canary-stops-*", func(t *testing.T, _ string, timeline *replay.Timeline) {
		if all, old := stoppedPods(timeline); len(all) == 0 || len(old) > 0 {
			t.Errorf("these pods were stopped: %q, and of the old ones: %q", all, old)
		}
	})
}

func TestACanaryThatHasPassedStays(t *testing.T) {
	for _, name := range []string{"canary-passes", "canary-fewer-replicas", "canary-more-replicas"} {
		eachTimelineNamed(t, name, func(t *testing.T, _ string, timeline *replay.Timeline) {
			all, old := stoppedPods(timeline)
			for _, pod := range all {
				if isOldSet := pod[:strings.LastIndex(pod, "-")] == old[0][:strings.LastIndex(old[0], "-")]; strings.Contains(pod, "-web-") && !isOldSet {
					t.Errorf("the new pod %s was stopped", pod)
				}
			}
		})
	}
}

func TestACanarysWindowMakesNoCallHoweverLongItIs(t *testing.T) {
	eachTimelineNamed(t, "canary-stops-beside-unready-pod", func(t *testing.T, _ string, timeline *replay.Timeline) {
		longer := *timeline
		longer.Steps = slices.Clone(timeline.Steps)
		for i := slices.IndexFunc(longer.Steps, func(step replay.Step) bool { return step.Cancel }); i < len(longer.Steps); i++ {
			longer.Steps[i].At += 55_000
		}
		short, long := playUndisturbed(t, timeline), replay.Play(t, &longer, replay.Variation{})
		if watched := long.Jobs[0].Timings["watching"]; watched < 55 || len(long.Calls) != len(short.Calls) {
			t.Errorf("a window of %.0f s has made the calls %q, and a short one %q", watched, long.Calls, short.Calls)
		}
	})
}
