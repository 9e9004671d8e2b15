package lease

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock takes its time over each write.
type slowLock struct {
	resourcelock.Interface
	takes  time.Duration
	writes int
}

func (l *slowLock) Update(ctx context.Context, _ resourcelock.LeaderElectionRecord) error {
	l.writes++
	select {
	case <-time.After(l.takes):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// held returns the fence of a term that has just been won, and the term's context.
func held(t *testing.T, lock *slowLock) (context.Context, *fence) {
	ctx, end := context.WithCancel(t.Context())
	f := &fence{Interface: lock, end: end, ended: ctx.Err}
	must(t, f.Update(ctx, resourcelock.LeaderElectionRecord{}))
	return ctx, f
}

func TestTermLapsesCountingFromWhenTheRenewalWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, f := held(t, &slowLock{takes: 3 * time.Second})
		time.Sleep(renewDeadline - 3*time.Second - time.Millisecond)
		must(t, f.check())
		time.Sleep(time.Millisecond)
		if err := f.check(); !errors.Is(err, errLapsed) || ctx.Err() == nil {
			t.Errorf("the check gave %v, and the term %v", err, ctx.Err())
		}
	})
}

func TestPausedLeaderDoesNotRenew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := &slowLock{}
		ctx, f := held(t, lock)
		time.Sleep(time.Minute)
		if err := f.Update(ctx, resourcelock.LeaderElectionRecord{}); !errors.Is(err, errLapsed) || lock.writes != 1 {
			t.Errorf("got %v after %d writes", err, lock.writes)
		}
	})
}

func TestRenewalThatHangsLeavesTimeForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := &slowLock{}
		ctx, f := held(t, lock)
		lock.takes = time.Hour
		if err := f.Update(ctx, resourcelock.LeaderElectionRecord{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		lock.takes = 0
		must(t, f.Update(ctx, resourcelock.LeaderElectionRecord{}))
		time.Sleep(renewDeadline - time.Millisecond)
		must(t, f.check())
	})
}
