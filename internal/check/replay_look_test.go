package check_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/check"
)

func TestAReplayOfALookHasItsVerdictAtEachMoment(t *testing.T) {
	type verdicts = map[time.Duration]string
	for _, c := range []struct {
		timeline string
		// before ends the timeline ahead of the recorded job's rollback.
		before time.Duration
		want   verdicts
	}{
		{"deploy-first", time.Hour, verdicts{0: "", 1 * s: "rolling", 6 * s: "healthy", time.Hour: "healthy"}},
		{"deploy-next", time.Hour, verdicts{0: "healthy", 1 * s: "rolling", 60 * s: "healthy"}},
		{"deploy-no-pods", time.Hour, verdicts{1 * s: "stopped"}},
		{"deploy-crashes-once", time.Hour, verdicts{2 * s: "down CrashLoop", 4 * s: "healthy", time.Hour: "healthy"}},
		{"deploy-slow-pull", time.Hour, verdicts{70 * s: "rolling", 80 * s: "healthy"}},
		{"deploy-outage", time.Hour, verdicts{1 * s: "rolling", 2 * s: "unreachable", 30 * s: "healthy"}},
		{"deploy-namespace-gone", time.Hour, verdicts{60 * s: "error"}},
		{"deploy-image-missing", 2262 * ms, verdicts{100 * ms: "rolling", 3 * s: "down ImageNotFound"}},
		{"deploy-never-ready", 10060 * ms, verdicts{5 * s: "rolling", time.Hour: "down ReadinessFailed"}},
		{"deploy-ready-then-crashes", 6623 * ms, verdicts{7 * s: "down CrashLoop"}},
		{"watch-liveness", time.Hour, verdicts{3 * s: "healthy", 6 * s: "degraded LivenessFailed"}},
		{"claim-unbound", 4581 * ms, verdicts{1 * s: "rolling, rolling", time.Hour: "down Unschedulable, down Misconfigured"}},
		{"deploy-quota-full", 15170 * ms, verdicts{1 * s: "rolling", 60 * s: "down QuotaExceeded"}},
		{"deploy-no-replicaset", 7083 * ms, verdicts{60 * s: "down QuotaExceeded"}},
		{"deploy-pod-security", 87 * ms, verdicts{1 * s: "down Rejected"}},
		{"quota-and-never-ready", 15387 * ms, verdicts{0: "healthy", time.Hour: "degraded ReadinessFailed"}},
	} {
		t.Run(c.timeline, func(t *testing.T) {
			t.Parallel()
			timeline := loadTimeline(t, c.timeline).Before(c.before)
			var text strings.Builder
			for _, at := range slices.Sorted(maps.Keys(c.want)) {
				got := look(t, timeline, at, check.Target{Namespace: timeline.Namespace})
				if got.verdict() != c.want[at] {
					t.Errorf("at %s the verdict is %q, and should be %q:\n%s", at, got.verdict(), c.want[at], got.describe())
				}
				text.WriteString(stamped(at, "look") + got.describe())
			}
			compareWithGolden(t, "look-"+c.timeline, text.String())
		})
	}
}
