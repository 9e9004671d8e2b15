package applog

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// A stream that ends while its container runs is opened again, after a pause that doubles between these two.
const firstPause, longestPause = time.Second, 15 * time.Second

// follower reads one pod's log across many requests, each line once. A followed log ends with the container's
// run or with the connection, and a new request can start only at a whole second, so lines are told apart by their times.
type follower struct {
	*appLog
	pod     *snapshot.Pod
	request *corev1.PodLogOptions
	lines   chan<- line
	// updates holds the pod's latest version, or nil once it is gone. gone and stop are for its sender.
	updates chan *snapshot.Pod
	gone    bool
	stop    context.CancelFunc

	// newest is the latest time of a line that was passed on, and passed counts the lines that had it.
	newest time.Time
	passed int
	// failing means that the last request failed.
	failing bool
	// cut means that the last stream broke off before its end.
	cut bool
	// handovers is odd while a line waits for the caller to take it.
	handovers atomic.Uint64
}

// update hands the follower its pod as it is now, or nil. It never blocks.
func (f *follower) update(pod *snapshot.Pod) {
	if f.gone {
		return
	}
	select {
	case <-f.updates:
	default:
	}
	if f.updates <- pod; pod == nil {
		f.gone = true
		f.stopOnceSilent()
	}
}

// stopOnceSilent stops the follower when its node has sent nothing for drainTime. Waiting for a slow caller does not count.
func (f *follower) stopOnceSilent() {
	before := f.handovers.Load()
	time.AfterFunc(drainTime, func() {
		if before%2 == 0 && f.handovers.Load() == before {
			f.stop()
		} else {
			f.stopOnceSilent()
		}
	})
}

// run returns when the pod can print nothing more, or ctx has ended.
func (f *follower) run(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		read, newest := f.pod, f.newest
		if f.read(ctx, f.request); !f.newest.Equal(newest) {
			pause = firstPause
		}
		if hasEnded(read) || !f.awaitMore(ctx, read, pause) {
			return
		}
		// A short run may have come and gone since.
		if statusOf(f.pod).RestartCount > statusOf(read).RestartCount {
			previous := *f.nextRequest()
			previous.Follow, previous.Previous = false, true
			f.read(ctx, &previous)
		}
		f.request = f.nextRequest()
	}
}

// awaitMore waits until the log may have more than it had when the pod was as in read. It returns false if it never will.
func (f *follower) awaitMore(ctx context.Context, read *snapshot.Pod, pause time.Duration) bool {
	var again <-chan time.Time
	if statusOf(read).State.Running != nil || f.failing {
		again = time.After(pause)
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-again:
			return true
		case f.pod = <-f.updates:
			if f.pod == nil {
				return false
			}
			if hasEnded(f.pod) || !startedAt(f.pod).Equal(startedAt(read)) || statusOf(f.pod).RestartCount != statusOf(read).RestartCount {
				return true
			}
		}
	}
}

// nextRequest asks for what comes after the lines so far.
func (f *follower) nextRequest() *corev1.PodLogOptions {
	next := *f.request
	switch {
	case !f.newest.IsZero():
		next.SinceTime, next.TailLines = &metav1.Time{Time: f.newest}, nil
	case next.TailLines != nil && !f.failing:
		next.SinceTime, next.TailLines = &metav1.Time{Time: f.opened}, nil
	}
	return &next
}

func (f *follower) read(ctx context.Context, request *corev1.PodLogOptions) {
	log, err := f.open(ctx, f.pod.Name, request)
	if err != nil {
		if !isGone(err) && !f.failing && !request.Previous && ctx.Err() == nil {
			send(ctx, f.lines, note("the log of pod %s cannot be read just now: %v", f.pod.Name, err))
		}
		f.failing = f.failing || !request.Previous
		return
	}
	defer func() { _ = log.Close() }()
	// Only the start of a stream repeats. Later, an older time is just stdout and stderr overtaking each other.
	repeating, repeats := true, f.passed
	err = readLines(f.pod.Name, log, func(next line) bool {
		switch {
		case next.time.After(f.newest):
			f.newest, f.passed, repeating = next.time, 1, false
		// A line with no time is the kubelet's own, or the end of one that began before the request's second.
		case next.time.IsZero(), repeating && next.time.Before(f.newest):
			return true
		case repeating && repeats > 0:
			repeats--
			return true
		case next.time.Equal(f.newest):
			f.passed++
		}
		f.handovers.Add(1)
		defer f.handovers.Add(1)
		return send(ctx, f.lines, next)
	})
	f.failing, f.cut = err != nil, err != nil
}
