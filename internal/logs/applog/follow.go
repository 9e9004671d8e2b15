package applog

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

const (
	// drainTime is how long the log of a pod that is gone may stay silent before it is given up.
	drainTime = 5 * time.Second
	// lookForSlots is how often a pod that is left out gets another chance.
	lookForSlots = 5 * time.Second
)

// follow writes lines as they come, from one follower for each pod.
func (l *appLog) follow(ctx context.Context, w io.Writer) error {
	view := l.cache.Open(l.selector)
	defer view.Close()
	f := &following{appLog: l, out: bufio.NewWriter(w), lines: make(chan line), ended: make(chan types.UID), followers: map[types.UID]*follower{}}
	defer f.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ticker := time.NewTicker(lookForSlots)
	defer ticker.Stop()

	f.adjust(ctx, view.Sync())
	for {
		select {
		case next := <-f.lines:
			f.writeWaiting(next)
		case uid := <-f.ended:
			f.followers[uid], f.active = nil, f.active-1
			f.adjust(ctx, view.Sync())
		case <-view.Changed():
			f.adjust(ctx, view.Sync())
		case <-ticker.C:
			f.adjust(ctx, view.Sync())
		case <-ctx.Done():
			return nil
		}
		if err := f.out.Flush(); err != nil {
			return err
		}
	}
}

type following struct {
	*appLog
	out     *bufio.Writer
	lines   chan line
	ended   chan types.UID
	running sync.WaitGroup
	// followers holds nil for a pod whose log has been read to its end. active counts the others.
	followers map[types.UID]*follower
	active    int
	// begun is set once the pods that were there at the start have been seen. leftOut is the count that was last told.
	begun   bool
	leftOut int
}

// writeWaiting writes a line, and some more if they are waiting, so that a busy log is not flushed line by line.
func (f *following) writeWaiting(next line) {
	for count := 0; ; count++ {
		next.writeTo(f.out, f.Timestamps)
		if count == maxPods {
			return
		}
		select {
		case next = <-f.lines:
		default:
			return
		}
	}
}

// adjust tells the followers of their pods, and starts one for each new pod that can get a slot.
func (f *following) adjust(ctx context.Context, objects snapshot.Snapshot) {
	for uid, each := range f.followers {
		switch pod := objects.Pods[uid]; {
		case each != nil:
			each.update(pod)
		case pod == nil:
			delete(f.followers, uid)
		}
	}
	left, why := 0, tooMany
	for _, pod := range withLogs(objects) {
		switch _, known := f.followers[pod.UID]; {
		case known:
		case f.active == maxPods:
			left++
		case !f.slots.GrowTo(f.active + 1):
			left, why = left+1, ErrTooManyStreams.Error()
		default:
			f.start(ctx, pod)
		}
	}
	f.slots.ShrinkTo(max(f.active, 1))
	if left > 0 && left != f.leftOut {
		leftOut(left, why).writeTo(f.out, false)
		_ = f.out.Flush() // The next Flush has the same error.
	}
	f.begun, f.leftOut = true, left
}

func (f *following) start(ctx context.Context, pod *snapshot.Pod) {
	each := &follower{appLog: f.appLog, pod: pod, request: f.firstRequest(pod), lines: f.lines, updates: make(chan *snapshot.Pod, 1)}
	// All that a new pod has printed is news.
	if f.begun && !startedAt(pod).Before(f.opened.Truncate(time.Second)) {
		each.request.TailLines = nil
	}
	var reading context.Context
	reading, each.stop = context.WithCancel(ctx)
	f.followers[pod.UID], f.active = each, f.active+1
	f.running.Go(func() {
		each.run(reading)
		each.stop()
		if each.cut {
			_ = send(ctx, f.lines, note("the last lines of pod %s may be missing, because its log broke off", pod.Name))
		}
		select {
		case f.ended <- pod.UID:
		case <-ctx.Done():
		}
	})
}

// startedAt returns when the pod's container last started.
func startedAt(pod *snapshot.Pod) time.Time {
	status := statusOf(pod)
	if status.State.Running != nil {
		return status.State.Running.StartedAt.Time
	}
	return cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{}).StartedAt.Time
}
