package fair

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
)

// fill lets a namespace take one after another until it is refused, and returns what it then holds.
func fill(h *Holdings, namespace string, limit int64) int64 {
	for h.Admits(namespace, 1, limit) {
		h.Add(namespace, 1)
	}
	return h.Of(namespace)
}

func TestALoneNamespaceGetsTheWholeLimitAndTheNextOneItsTwentieth(t *testing.T) {
	for limit, twentieth := range map[int64]int64{1: 1, 20: 1, 21: 2, 100: 5, 10_000: 500} {
		var h Holdings
		if noisy, quiet := fill(&h, "noisy", limit), fill(&h, "quiet", limit); noisy != limit || quiet != twentieth {
			t.Errorf("of %d, the first got %d and the second %d, want %d", limit, noisy, quiet, twentieth)
		}
	}
}

func TestTheReserveIsAQuarterHoweverManyNamespacesAsk(t *testing.T) {
	var h Holdings
	fill(&h, "noisy", 100)
	for n := range 50 {
		fill(&h, fmt.Sprint(n), 100)
	}
	if h.Total() != 125 {
		t.Errorf("all hold %d", h.Total())
	}
}

func TestANamespaceThatHasGrownPastTheReserveLeavesItToTheOthers(t *testing.T) {
	var h Holdings
	h.Add("noisy", 300)
	for n := range 50 {
		fill(&h, fmt.Sprint(n), 100)
	}
	if h.Total() != 325 || h.Admits("noisy", 1, 100) {
		t.Errorf("all hold %d", h.Total())
	}
}

func TestAHugeLimitDoesNotOverflow(t *testing.T) {
	var h Holdings
	if h.Add("shop", 5); !h.Admits("shop", 1, math.MaxInt64) || !IsLittle(5, math.MaxInt64) {
		t.Error("it was refused")
	}
}

func TestWaitersAreServedInTurnAndNoQuietOneWaitsBehindThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, served := NewSemaphore(100), make(chan int, 3)
		giveUp, cancel := context.WithCancel(t.Context())
		if !s.TryAcquire("noisy", 100) || s.TryAcquire("noisy", 1) {
			t.Fatal("want the limit to be had, and no more")
		}
		for n, ctx := range []context.Context{giveUp, t.Context(), t.Context()} {
			go func() {
				if err := s.Acquire(ctx, "noisy", 50); !errors.Is(err, context.Canceled) {
					served <- n
				}
			}()
			synctest.Wait()
		}
		if err := s.Acquire(t.Context(), "quiet", 10); err != nil {
			t.Fatal(err)
		}
		s.Release("quiet", 10)
		cancel()
		for want := 1; want <= 2; want++ {
			if synctest.Wait(); len(served) > 0 {
				t.Fatalf("waiter %d was served with no room", <-served)
			}
			if s.Release("noisy", 50); <-served != want {
				t.Errorf("waiter %d was passed over", want)
			}
		}
	})
}

func TestAnAmountAboveTheLimitGetsItsTurnAlone(t *testing.T) {
	s := NewSemaphore(10)
	if !s.TryAcquire("shop", 50) || s.TryAcquire("shop", 50) {
		t.Error("want one at a time")
	}
}

func TestWhatIsHeldForLongIsAdmittedBesideTheLargest(t *testing.T) {
	const limit = 100
	var held Holdings
	// The second namespace gets a limit of its own, and then five more get a twentieth each.
	for n, want := range []int64{100, 100, 5, 5, 5, 5, 5, 0} {
		namespace := fmt.Sprint("app-", n)
		for held.AdmitsBesideLargest(namespace, 1, limit) && held.Of(namespace) <= limit {
			held.Add(namespace, 1)
		}
		if got := held.Of(namespace); got != want {
			t.Errorf("namespace %d got %d, want %d", n, got, want)
		}
	}
}

func TestAShareKeepsWhatItGotUntilItShrinks(t *testing.T) {
	s := NewSemaphore(4)
	first, second := s.NewShare("shop"), s.NewShare("shop")
	if !first.GrowTo(3) || !first.GrowTo(2) || second.GrowTo(2) || s.held.Total() != 4 {
		t.Fatalf("the shares hold %d and %d of 4", first.held, second.held)
	}
	first.ShrinkTo(2)
	if !second.GrowTo(2) || s.held.Total() != 4 {
		t.Errorf("after one has shrunk, they hold %d and %d of 4", first.held, second.held)
	}
}
