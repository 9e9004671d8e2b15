package applog

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs"
)

// Lines can be put in order only while every pod delivers. So a pod may keep the
// others waiting for longestStall, and earns that time back at slowestRate bytes a second.
const (
	longestStall = 5 * time.Second
	slowestRate  = 16 << 10
)

var errTooSlow = errors.New("its node is too slow to answer")

// merge writes the pods' logs in order of time. It holds two lines of each.
func (l *appLog) merge(ctx context.Context, pods []*snapshot.Pod, w io.Writer) error {
	out := bufio.NewWriterSize(w, 32<<10)
	if len(pods) > maxPods {
		leftOut(len(pods)-maxPods, tooMany).writeTo(out, false)
		pods = pods[:maxPods]
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type source struct {
		lines chan line
		head  line
	}
	sources := make([]*source, len(pods))
	for n, pod := range pods {
		lines := make(chan line)
		sources[n] = &source{lines: lines}
		readers.Go(func() {
			defer close(lines)
			l.readWhole(ctx, pod, lines)
		})
	}
	exhausted := func(s *source) bool {
		var more bool
		s.head, more = <-s.lines
		return !more
	}
	for sources = slices.DeleteFunc(sources, exhausted); len(sources) > 0; {
		first := slices.MinFunc(sources, func(a, b *source) int { return a.head.time.Compare(b.head.time) })
		first.head.writeTo(out, l.Timestamps)
		if _, err := out.Write(nil); err != nil {
			return err
		}
		if exhausted(first) {
			sources = slices.DeleteFunc(sources, func(s *source) bool { return s == first })
		}
	}
	return cmp.Or(ctx.Err(), out.Flush())
}

// readWhole sends a pod's lines and then, unless the pod is gone, a note if those were not all.
func (l *appLog) readWhole(ctx context.Context, pod *snapshot.Pod, lines chan<- line) {
	reading, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	paced := &pacedReader{left: longestStall, timer: time.AfterFunc(longestStall, func() { giveUp(errTooSlow) })}
	request := l.firstRequest(pod)
	log, err := l.open(reading, pod.Name, &request)
	paced.timer.Stop()
	if err == nil {
		paced.log = log
		err = newLineReader(pod.Name, func(next line) error { return send(ctx, lines, next) }).read(&request, paced)
		_ = log.Close()
	}
	if err != nil && !logs.IsGone(err) && ctx.Err() == nil {
		_ = send(ctx, lines, note("the log of pod %s is incomplete: %v", pod.Name, cmp.Or(context.Cause(reading), err)))
	}
}

func send(ctx context.Context, lines chan<- line, next line) error {
	select {
	case lines <- next:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pacedReader lets its timer fire when reading has taken too long. Time in which no one reads does not count.
type pacedReader struct {
	log   io.Reader
	left  time.Duration
	timer *time.Timer
}

func (r *pacedReader) Read(p []byte) (int, error) {
	began := time.Now()
	r.timer.Reset(r.left)
	n, err := r.log.Read(p)
	r.timer.Stop()
	r.left = min(r.left-time.Since(began)+time.Duration(n)*time.Second/slowestRate, longestStall)
	return n, err
}
