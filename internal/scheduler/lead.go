package scheduler

import (
	"github.com/podsvc/podsvc/internal/scheduler/barepod"

	"context"
	"sync"
	"time"
)

// eventsHeadStart is how long jobs wait for the events to be listed. They can do
// without, but a resumed job would first drop its cause, and then store it again.
const eventsHeadStart = 3 * time.Second

// Lead does the scheduler's part of leading: it follows events and histories, and removes
// orphaned pods while runJobs runs. It returns when ctx has ended and all have stopped.
func (s *Scheduler) Lead(ctx context.Context, records barepod.Records, runJobs func(context.Context)) {
	var duties sync.WaitGroup
	listed := make(chan struct{})
	duties.Go(func() { s.cluster.Cache.FollowEvents(ctx, func() { close(listed) }) })
	duties.Go(func() { s.cluster.Histories.Follow(ctx) })
	duties.Go(func() { barepod.SweepOrphans(ctx, s.cluster, records, s.log) })
	select {
	case <-listed:
	case <-time.After(eventsHeadStart):
	}
	runJobs(ctx)
	duties.Wait()
}
