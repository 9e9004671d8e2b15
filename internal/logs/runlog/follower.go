package runlog

import (
	"context"
	"time"
)

// follower repeats a read in the background.
type follower struct {
	began  time.Time
	cancel context.CancelFunc
	// last is closed to make the present read the last, and done once that has returned.
	last, done chan struct{}
}

func follow(ctx context.Context, read func(context.Context)) *follower {
	ctx, cancel := context.WithCancel(ctx)
	f := &follower{began: time.Now(), cancel: cancel, last: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		for {
			read(ctx)
			select {
			case <-f.last:
				return
			case <-ctx.Done():
				return
			case <-time.After(refollowPause):
			}
		}
	}()
	return f
}

// stop breaks off the read that is under way, and waits for it.
func (f *follower) stop() {
	f.cancel()
	<-f.done
}
