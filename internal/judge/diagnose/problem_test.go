package diagnose

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestWhenACauseBecomesFatal(t *testing.T) {
	const fatal, never = -1, 0
	// At each look, the verdict is fatal or asks for the next look at that second.
	type look struct {
		now        int
		fails      judge.FailTime
		cleared    bool
		retrying   bool
		makingRoom bool
		outageEnd  int
		want       int
	}
	for name, looks := range map[string][]look{
		"none":               {{fails: judge.AtOnce, want: fatal}},
		"until the deadline": {{fails: judge.AtDeadline, want: never}, {now: 9999, fails: judge.AtDeadline, want: never}},
		"a grace": {
			{now: 5, fails: judge.AfterConfigGrace, want: 40}, {now: 39, fails: judge.AfterConfigGrace, want: 40}, {now: 40, fails: judge.AfterConfigGrace, want: fatal},
		},
		"a fault that clears starts afresh": {
			{fails: judge.AfterConfigGrace, want: 35}, {now: 30, cleared: true, want: never}, {now: 34, fails: judge.AfterConfigGrace, want: 69},
		},
		"another grace starts afresh": {{fails: judge.AfterUnschedulableGrace, want: 61}, {now: 50, fails: judge.AfterImagePullGrace, want: 110}},
		"an outage restarts a grace, even a spent one": {
			{fails: judge.AfterConfigGrace, want: 35}, {now: 35, fails: judge.AfterConfigGrace, want: fatal},
			{now: 51, fails: judge.AfterConfigGrace, outageEnd: 50, want: 86}, {now: 60, fails: judge.AfterConfigGrace, outageEnd: 50, want: 86},
		},
		"a grace starts anew once no more room is being made": {
			{fails: judge.AfterUnschedulableGrace, want: 61}, {now: 10, fails: judge.AfterUnschedulableGrace, makingRoom: true, want: 11},
			{now: 200, fails: judge.AfterUnschedulableGrace, want: 261},
		},
		"making room does not pause a pull": {{fails: judge.AfterImagePullGrace, makingRoom: true, want: 60}},
		"a retry holds the verdict back": {
			{fails: judge.AfterImagePullGrace, want: 60}, {now: 70, fails: judge.AfterImagePullGrace, retrying: true, want: never},
			{now: 80, fails: judge.AfterImagePullGrace, want: fatal},
		},
	} {
		var memory Memory
		for _, l := range looks {
			policy, cause := defaults(), &judge.Failure{Fails: l.fails, Clues: judge.Clues{Retrying: l.retrying}}
			if policy.MakingRoom = l.makingRoom; l.outageEnd > 0 {
				policy.GracesFrom = at(l.outageEnd)
			}
			if l.cleared {
				cause = nil
			}
			var again time.Time
			if l.want > 0 {
				again = at(l.want)
			}
			got := Weigh(cause, at(l.now), policy.Graces(), memory)
			if memory = got.Memory; got.Fatal != (l.want == fatal) || !got.LookAgain.Equal(again) {
				t.Errorf("%s, at %d s: fatal is %t and the next look at %v; want %d", name, l.now, got.Fatal, got.LookAgain, l.want)
			}
		}
	}
}

func TestAGraceEndsExactlyAtLookAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cause := &judge.Failure{Fails: rapid.SampledFrom([]judge.FailTime{judge.AfterImagePullGrace, judge.AfterUnschedulableGrace, judge.AfterConfigGrace, judge.AfterQuotaGrace}).Draw(t, "patience")}
		policy, now := defaults(), at(0)
		left, _ := cause.Fails.Grace(policy.Grace)
		verdict := Weigh(cause, now, policy.Graces(), Memory{})
		for range rapid.IntRange(0, 8).Draw(t, "looks") {
			step := time.Duration(rapid.IntRange(0, 9000).Draw(t, "milliseconds")) * time.Millisecond
			if !policy.MakingRoom || !cause.Fails.NeedsRoom() {
				left -= step
			}
			now, policy.MakingRoom = now.Add(step), rapid.Bool().Draw(t, "making room")
			if policy.MakingRoom && cause.Fails.NeedsRoom() {
				left, _ = cause.Fails.Grace(policy.Grace)
			}
			verdict = Weigh(cause, now, policy.Graces(), verdict.Memory)
		}
		policy.MakingRoom = false
		if verdict = Weigh(cause, now, policy.Graces(), verdict.Memory); verdict.Fatal != (left <= 0) {
			t.Fatalf("fatal is %t with %s left", verdict.Fatal, left)
		}
		if left <= 0 {
			return
		}
		end := now.Add(left)
		if !verdict.LookAgain.Equal(end) || Weigh(cause, end.Add(-1), policy.Graces(), verdict.Memory).Fatal || !Weigh(cause, end, policy.Graces(), verdict.Memory).Fatal {
			t.Fatalf("the next look is at %v; the verdict must fall at %v and no sooner", verdict.LookAgain, end)
		}
	})
}

func TestWorse(t *testing.T) {
	ascending := []Problem{{}, {Cause: &judge.Failure{}, WaitsForRoom: true}, {Cause: &judge.Failure{Reason: judge.ReadinessFailed}}, {Cause: &judge.Failure{Reason: judge.CrashLoop}}, {Cause: &judge.Failure{}, Fatal: true}}
	for i, a := range ascending {
		for j, b := range ascending {
			if a.Worse(b) != (i > j) {
				t.Errorf("verdict %d is worse than verdict %d: got %t", i, j, a.Worse(b))
			}
		}
	}
}
