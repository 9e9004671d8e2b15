package status

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallersShareAReadForAFewSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int32
		var callers sync.WaitGroup
		var shared sync.Map
		slowly := func(context.Context) int32 { time.Sleep(time.Second); return reads.Add(1) }
		for range 100 {
			callers.Go(func() {
				for range 12 {
					if share(t.Context(), &shared, "pod", 5*time.Second, slowly) == 0 {
						t.Error("a caller got nothing")
					}
					time.Sleep(900 * time.Millisecond)
				}
			})
		}
		if callers.Wait(); reads.Load() != 2 {
			t.Errorf("there were %d reads", reads.Load())
		}
		time.Sleep(time.Minute)
		if _, kept := shared.Load("pod"); kept {
			t.Error("a read is kept for ever")
		}
	})
}

func TestAReadThatHangsIsGivenUpAndOutlastsItsFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shared sync.Map
		hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if first, second := share(impatient, &shared, "pod", 0, hang), share[error](t.Context(), &shared, "pod", 0, nil); first != nil || second == nil || time.Since(began) != sharedReadTimeout {
			t.Errorf("they got %v and %v after %s", first, second, time.Since(began))
		}
	})
}
