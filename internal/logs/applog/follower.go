package applog

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs"
)

// A stream that ends while its container runs is opened again, after a pause that doubles between these two.
const firstPause, longestPause = time.Second, 15 * time.Second

// follower reads one pod's log until the pod can print nothing more, through broken streams and restarts.
type follower struct {
	*appLog
	pod     *snapshot.Pod
	request corev1.PodLogOptions
	lines   chan<- line
	// updates holds the pod's latest version, or nil once it is gone. gone and stop are for its sender.
	updates chan *snapshot.Pod
	gone    bool
	stop    context.CancelFunc

	reader *lineReader
	// failing means that the last request failed.
	failing bool
	// cut means that the last stream broke off before its end.
	cut bool
	// silentSince is when the follower began to wait for its node. It is nil while it waits for its caller instead.
	silentSince atomic.Pointer[time.Time]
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
	f.updates <- pod
	if pod == nil {
		f.gone = true
		f.stopOnceSilent()
	}
}

// stopOnceSilent stops the follower when its node has sent nothing for drainTime. Waiting for a slow caller does not count.
func (f *follower) stopOnceSilent() {
	time.AfterFunc(drainTime, func() {
		if since := f.silentSince.Load(); since != nil && time.Since(*since) >= drainTime {
			f.stop()
		} else {
			f.stopOnceSilent()
		}
	})
}

// run returns when the pod can print nothing more, or ctx has ended.
func (f *follower) run(ctx context.Context) {
	f.silentSince.Store(new(time.Now()))
	f.reader = newLineReader(f.pod.Name, func(next line) error {
		f.silentSince.Store(nil)
		defer func() { f.silentSince.Store(new(time.Now())) }()
		return send(ctx, f.lines, next)
	})
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		read, newest := f.pod, f.reader.Newest()
		f.read(ctx, false)
		if !f.reader.Newest().Equal(newest) {
			pause = firstPause
		}
		if hasEnded(read) || !f.awaitMore(ctx, read, pause) {
			return
		}
		// A tail is asked for only once. If it was empty, all that has come since is news.
		if f.request.TailLines != nil && !f.failing {
			f.request.SinceTime, f.request.TailLines = &metav1.Time{Time: f.opened}, nil
		}
		// A short run may have come and gone since.
		if statusOf(f.pod).RestartCount > statusOf(read).RestartCount {
			f.read(ctx, true)
		}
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

// read passes on the new lines of the container's present run, or of the previous one.
func (f *follower) read(ctx context.Context, previous bool) {
	request := f.reader.Request(f.request)
	request.Follow, request.Previous = !previous, previous
	log, err := f.open(ctx, f.pod.Name, request)
	if err != nil {
		if !logs.IsGone(err) && !f.failing && !previous && ctx.Err() == nil {
			_ = send(ctx, f.lines, note("the log of pod %s cannot be read just now: %v", f.pod.Name, err))
		}
		f.failing = f.failing || !previous
		return
	}
	defer func() { _ = log.Close() }()
	err = f.reader.read(request, log)
	// The kubelet often ends the log of a container that is removed with a message of its own.
	f.cut = err != nil && !errors.Is(err, logs.ErrNodeMessage)
	f.failing = f.cut
}
