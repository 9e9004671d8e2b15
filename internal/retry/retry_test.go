package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesDoubleUpToALimitWithJitter(t *testing.T) {
	var backoff Backoff
	distinct := map[time.Duration]bool{}
	for i, most := 0, firstPause; i < 200; i, most = i+1, min(2*most, lastPause) {
		pause := backoff.Next()
		if pause < most/2 || pause >= most {
			t.Fatalf("pause %d is %s, want from %s to %s", i, pause, most/2, most)
		}
		distinct[pause] = true
	}
	if len(distinct) < 100 {
		t.Errorf("only %d of 200 pauses differ", len(distinct))
	}
}

func TestSleepEndsWithItsPauseOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backoff Backoff
		began := time.Now()
		if err := backoff.Sleep(t.Context()); err != nil || time.Since(began) < firstPause/2 {
			t.Errorf("got %v after %s", err, time.Since(began))
		}

		cause := errors.New("the term has ended")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, cause)
		defer cancel()
		began = time.Now()
		if err := backoff.Sleep(ctx); !errors.Is(err, cause) || time.Since(began) != time.Millisecond {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}
