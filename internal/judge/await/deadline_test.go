package await

import (
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

func TestEachWishMovesTheDeadlineOnlyOnce(t *testing.T) {
	start := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		wish assess.DeadlineWish
		want time.Duration
	}{
		"nothing":             {assess.DeadlineWish{}, 0},
		"a slow pull":         {assess.DeadlineWish{SlowPullOf: "one"}, diagnose.SlowPullExtension},
		"a larger allowance":  {assess.DeadlineWish{Allowance: 50 * time.Second}, 30 * time.Second},
		"a smaller allowance": {assess.DeadlineWish{Allowance: time.Second}, 0},
		"an earlier deadline": {assess.DeadlineWish{At: start.Add(-time.Minute)}, -time.Minute},
		"not before, later":   {assess.DeadlineWish{NotBefore: start.Add(time.Minute)}, time.Minute},
		"not before, earlier": {assess.DeadlineWish{NotBefore: start.Add(-time.Minute)}, 0},
	} {
		deadline := Deadline{At: start, ForSlowPull: diagnose.SlowPullExtension, Allowance: 20 * time.Second}
		first, second := deadline.grant(test.wish, limits{}), deadline.grant(test.wish, limits{})
		if moved := deadline.At.Sub(start); moved != test.want || len(second) > 0 || (len(first) == 1) != (test.want != 0) {
			t.Errorf("%s: moved by %s, in %v and then %v", name, moved, first, second)
		}
	}
}
