package await

import (
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

func TestEachRequestMovesTheDeadlineOnlyOnce(t *testing.T) {
	start := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		request assess.DeadlineRequest
		want    time.Duration
	}{
		"nothing":             {assess.DeadlineRequest{}, 0},
		"a slow pull":         {assess.DeadlineRequest{SlowPullOf: "one"}, diagnose.SlowPullExtension},
		"a larger allowance":  {assess.DeadlineRequest{Allowance: 50 * time.Second}, 30 * time.Second},
		"a smaller allowance": {assess.DeadlineRequest{Allowance: time.Second}, 0},
		"an earlier deadline": {assess.DeadlineRequest{At: start.Add(-time.Minute)}, -time.Minute},
		"not before, later":   {assess.DeadlineRequest{NotBefore: start.Add(time.Minute)}, time.Minute},
		"not before, earlier": {assess.DeadlineRequest{NotBefore: start.Add(-time.Minute)}, 0},
	} {
		deadline := Deadline{At: start, ForSlowPull: diagnose.SlowPullExtension, Allowance: 20 * time.Second}
		first, second := deadline.grant(test.request, time.Time{}), deadline.grant(test.request, time.Time{})
		if moved := deadline.At.Sub(start); moved != test.want || len(second) > 0 || (len(first) == 1) != (test.want != 0) {
			t.Errorf("%s: moved by %s, in %v and then %v", name, moved, first, second)
		}
	}
}
