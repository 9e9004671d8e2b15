package judge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAFailureIsShownWithoutWhatOnlyTheWaitNeeds(t *testing.T) {
	found := &Failure{Reason: CrashLoop, Message: strings.Repeat("x", 2*MaxMessageBytes), AppType: "web", Fails: AtDeadline, Clues: Clues{Exits: 2}}
	wrapped := fmt.Errorf("waiting: %w", found)
	shown := FailureOf(wrapped)
	if shown.Reason != CrashLoop || shown.AppType != "web" || shown.Fails != AtOnce || shown.Exits != 0 || len(shown.Message) > MaxMessageBytes+len("…") {
		t.Errorf("got %+v", shown)
	}
	if found.Exits != 2 || !HasReason(wrapped, CrashLoop) || HasReason(wrapped, TimedOut) || IgnoreFailure(wrapped) != nil {
		t.Errorf("the wrapped failure is now %+v", found)
	}
}

func TestAnotherErrorIsNoFailure(t *testing.T) {
	if err := errors.New("broken pipe"); FailureOf(err) != nil || HasReason(err, "") || IgnoreFailure(err) == nil {
		t.Error("it is taken for one")
	}
}

func TestHowLongEachFailureMayLast(t *testing.T) {
	for fails, want := range map[FailTime]struct {
		seconds          time.Duration
		timed, needsRoom bool
	}{
		AtOnce: {}, AtDeadline: {},
		AfterImagePullGrace: {60, true, false}, AfterConfigGrace: {35, true, false},
		AfterUnschedulableGrace: {60, true, true}, AfterQuotaGrace: {15, true, true},
	} {
		grace, timed := fails.Grace(DefaultWaitLimits().Grace)
		if grace != want.seconds*time.Second || timed != want.timed || fails.NeedsRoom() != want.needsRoom {
			t.Errorf("%d: got %s, %t, %t", fails, grace, timed, fails.NeedsRoom())
		}
	}
}
