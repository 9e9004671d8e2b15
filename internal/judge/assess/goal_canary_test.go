package assess

import (
	"slices"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// onHold returns a world with two old pods and one new one, all ready.
func onHold() *world {
	w := newWorld(2)
	w.deployment.OnHold, w.deployment.HasOlderPods = true, true
	w.replicaSet("old", "old", 2)
	w.replicaSet("new", "new", 1)
	w.pod("old-a", "old", probed)
	w.pod("old-b", "old", probed)
	w.pod("canary", "new", probed)
	return w
}

func (w *world) canary(seconds int) Canary {
	return Canary{
		Watched: Watched{Rollout: w.rollout(), Limits: judge.DefaultWaitLimits()}, Window: Window{Length: time.Duration(seconds) * time.Second}, Pods: 1, OneRestart: true,
	}
}

func TestACanaryThatHadBeenReadyGetsOneRestartUnlessItsLimitIsStated(t *testing.T) {
	for oneRestart, outcome := range map[bool]string{true: judge.CrashLoop + "!", false: judge.CrashLoop} {
		w := onHold()
		canary := w.canary(60)
		canary.OneRestart = oneRestart
		goal := CanaryProved(canary)
		want(t, "at first", w.assess(goal, 0), "waiting")
		w.pod("canary", "new", probed, restarted(1, 10))
		want(t, "one exit", w.assess(goal, 10), judge.CrashLoop)
		w.pod("canary", "new", probed, restarted(2, 20))
		want(t, "two", w.assess(goal, 20), outcome)
	}
}

func TestACanaryThatHasNeverBeenReadyGetsItsUsualRestarts(t *testing.T) {
	w := onHold()
	w.pod("canary", "new", probed, notReadySince(0))
	goal := CanaryProved(w.canary(60))
	w.assess(goal, 0)
	w.pod("canary", "new", probed, notReadySince(0), restarted(2, 5))
	want(t, "two false starts", w.assess(goal, 5), judge.CrashLoop)
}

func TestAScaleStartsACanarysWindowAgainAndAllNewPodsCount(t *testing.T) {
	w := onHold()
	goal := CanaryProved(w.canary(30))
	w.assess(goal, 0)
	w.deployment.Replicas = 3
	w.assess(goal, 20)
	want(t, "the first window's end", w.assess(goal, 30), "waiting")

	w.replicaSet("new", "new", 2)
	want(t, "with a second pod to come", w.assess(goal, 50), "waiting")
	w.pod("second", "new", probed)
	w.assess(goal, 51)
	want(t, "a window later", w.assess(goal, 81), "met")
}

func TestAHoldIsDueOnlyWhileOldPodsServe(t *testing.T) {
	for _, oldPodsServe := range []bool{true, false} {
		w := onHold()
		w.deployment.OnHold = false
		goal := UntilHoldIsDue(RolledOut(w.rollout(), judge.DefaultWaitLimits()), w.rollout())
		if w.assess(goal, 0).WantsHold {
			t.Fatal("a hold is wanted before any exit")
		}
		if !oldPodsServe {
			w.pod("old-a", "old", probed, deletedAt(40))
			w.pod("old-b", "old", probed, deletedAt(40))
		}
		w.pod("canary", "new", probed, restarted(1, 10))
		if got := w.assess(goal, 10).WantsHold; got != oldPodsServe {
			t.Errorf("old pods serve: %v, and a hold is wanted: %v", oldPodsServe, got)
		}
	}
}

func TestAHoldLastsForTheJobsWindowAndIgnoresPodsWithNoRoom(t *testing.T) {
	for window, liftsAt := range map[time.Duration]int{0: 30, 5 * time.Second: 30, 45 * time.Second: 45} {
		w := onHold()
		w.replicaSet("new", "new", 2)
		w.pod("cramped", "new", unschedulable)
		rollout := w.rollout()
		rollout.NeedQuiet = true
		goal := SafeToLift(rollout, window, judge.DefaultWaitLimits())
		w.assess(goal, 0)
		want(t, "just before", w.assess(goal, liftsAt-1), "waiting")
		want(t, "at the end", w.assess(goal, liftsAt), "met")
	}
}

func TestACanaryThatHasCrashedSinceItPassedIsNotLetThrough(t *testing.T) {
	w := onHold()
	want(t, "a sound one", w.assess(SafeToLift(w.rollout(), 0, judge.DefaultWaitLimits()), 60), "met")
	w.pod("canary", "new", probed, restarted(1, 55))
	want(t, "one that is ready again", w.assess(SafeToLift(w.rollout(), 0, judge.DefaultWaitLimits()), 60), judge.CrashLoop)
}

func TestACrampedCanaryNeedsOnePodWithRoom(t *testing.T) {
	w := onHold()
	w.replicaSet("new", "new", 2)
	w.pod("second", "new", unschedulable)
	canary := w.canary(10)
	canary.Pods, canary.Cramped = 2, true
	goal := CanaryProved(canary)
	w.assess(goal, 0)
	want(t, "with one of two", w.assess(goal, 10), "met")

	w.pod("canary", "new", unschedulable)
	goal = CanaryProved(canary)
	w.assess(goal, 20)
	if r := w.assess(goal, 80); !r.Fatal || !r.LacksRoom() || r.PodsWithRoom > 0 {
		t.Errorf("with none: %+v", r)
	}
}

func TestAStatusTakesAHoldForNoFault(t *testing.T) {
	w := onHold()
	w.replicaSet("new", "new", 2).Failure = `pods "x" is forbidden: exceeded quota: q, requested: pods=1, used: pods=3, limited: pods=3`
	if r := w.assess(HealthyNow(kinds.Deployment(w.deployment), JobWait{}), 3600); r.Health() != Rolling {
		t.Errorf("after an hour it is %s: %v", r.Health(), r.Cause)
	}
}

func TestARolloutThatRecreatesWaitsForTheOldPodAndNamesOneThatIsStuck(t *testing.T) {
	w := newWorld(1)
	w.deployment.Recreates = true
	w.replicaSet("old", "old", 0)
	w.pod("old", "old", deletedAt(30))
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	if r := w.assess(goal, 39); r.Stage != StageTerminating || r.Cause != nil || r.WantsEventsOf != nil {
		t.Errorf("while it stops: %+v", r)
	}
	want(t, "once it is overdue", w.assess(goal, 40), judge.TerminationStuck+"!")
	want(t, "before a restore", w.assess(OldPodsGone(w.rollout()), 40), judge.TerminationStuck+"!")
}

func TestOtherRolloutsHoldBackOnlyALackOfRoom(t *testing.T) {
	w := onHold()
	w.deployment.OnHold, w.OthersRoom.Coming = false, true
	w.pod("canary", "new", unschedulable)
	goal := RolledOut(w.rollout(), judge.DefaultWaitLimits())
	w.assess(goal, 0)
	r := w.assess(goal, 500)
	if want(t, "for too little cpu", r, judge.Unschedulable); !r.WantsDeadline.NotBefore.After(at(619)) {
		t.Errorf("the deadline may be %s", r.WantsDeadline.NotBefore)
	}

	w.pod("canary", "new", unschedulable)
	w.Pods["canary"].Object.Status.Conditions[0].Message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector."
	w.assess(goal, 501)
	want(t, "for a wrong selector", w.assess(goal, 561), judge.Unschedulable+"!")
}

// playMetrics looks at a canary with a window of 20 s each second, and answers its queries by a metric's
// reading at that second. It returns the first result that ends the wait or else the last, and when it was asked.
func playMetrics(readingAt func(second int) judge.Reading) (r *Result, endedAt int, asked []int) {
	w := onHold()
	canary := w.canary(20)
	canary.HasMetrics = true
	goal := CanaryProved(canary)
	for ; endedAt < 300; endedAt++ {
		if r = w.assess(goal, endedAt); slices.Equal(r.WantsMetricsOf, []string{"canary"}) {
			reading := readingAt(endedAt)
			reading.Metric = "errors"
			asked, w.tracker.Metrics = append(asked, endedAt), LiveMetrics{[]judge.Reading{reading}, at(endedAt)}
			r = w.assess(goal, endedAt)
		}
		if r.Met || r.Fatal {
			break
		}
	}
	return r, endedAt, asked
}

func TestTheOperatorsMetricsJudgeACanary(t *testing.T) {
	good, bad, none, silent := judge.Reading{Value: "0"}, judge.Reading{Value: "0.4", Breach: "above"}, judge.Reading{}, judge.Reading{Unanswered: "no answer"}
	for name, c := range map[string]struct {
		// readings are those of the queries in turn. The last one repeats.
		readings []judge.Reading
		outcome  string
		endsAt   int
		warns    bool
	}{
		"all good":              {[]judge.Reading{good}, "met", 20, false},
		"two in a row":          {[]judge.Reading{bad, bad, good}, "MetricFailed!", 10, false},
		"two, around a gap":     {[]judge.Reading{bad, none, bad, good}, "MetricFailed!", 15, false},
		"every other one":       {[]judge.Reading{bad, good, bad, good}, "met", 20, false},
		"one at the end":        {[]judge.Reading{good, good, good, bad}, "MetricFailed!", 20, false},
		"late and good":         {[]judge.Reading{none, none, none, none, none, good}, "met", 30, false},
		"late and bad":          {[]judge.Reading{none, none, none, none, none, bad}, "MetricFailed!", 30, false},
		"never any data":        {[]judge.Reading{none}, "met", 140, true},
		"an answer at last":     {[]judge.Reading{silent, silent, silent, silent, silent, good}, "met", 30, false},
		"no answer to the last": {[]judge.Reading{good, good, good, silent}, "MetricFailed", 300, false},
	} {
		r, endedAt, asked := playMetrics(func(second int) judge.Reading { return c.readings[min(second/5, len(c.readings))-1] })
		want(t, name, r, c.outcome)
		warns := slices.ContainsFunc(r.Warnings, func(w judge.Warning) bool { return w.Reason == judge.NoMetricData })
		if endedAt != c.endsAt || warns != c.warns || len(asked) != min(endedAt, 299)/5 {
			t.Errorf("%s: it ends at %d with the warnings %v, after queries at %v", name, endedAt, r.Warnings, asked)
		}
	}
}
