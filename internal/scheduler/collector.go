package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

const (
	// A run's output is kept whole up to maxOutput. Of more, the start and the end
	// are kept, with a line between them that fits into omissionRoom.
	maxOutput    = 1_000_000
	omissionRoom = 64
	outputTail   = maxOutput / 2
	outputHead   = maxOutput - outputTail - omissionRoom

	// refollowPause comes between two follows of a log. The log of a container that
	// has just ended closes at once, until the pod's status has caught up.
	refollowPause = time.Second
	// lastReadTimeout is how long a kubelet gets to hand over the rest of the output.
	lastReadTimeout = 30 * time.Second
	// catchUpTime is the same for a command that is being stopped.
	catchUpTime = 3 * time.Second
)

// collector gathers a run's output while the pod runs, since a pod that is
// deleted takes its log along. The zero value is ready to use.
type collector struct {
	reader logReader
	kept   *excerpt
	// stop is set while the log is followed.
	stop func(drain time.Duration)
}

func newOutput() *excerpt {
	return &excerpt{headLimit: outputHead + omissionRoom, tailLimit: outputTail}
}

// bytes returns the output, with a line in place of what is left out.
func (e *excerpt) bytes() []byte {
	if e.omitted() == 0 {
		return slices.Concat(e.head, e.tail())
	}
	note := fmt.Appendf(nil, "\n[podsvc: %d bytes left out]\n", e.omitted()+omissionRoom)
	return slices.Concat(e.head[:outputHead], note, e.tail())
}

// follow starts to read the log in the background, unless it has already.
func (c *collector) follow(ctx context.Context, t *task) {
	if c.stop != nil {
		return
	}
	if c.kept == nil {
		c.kept = newOutput()
	}
	ctx, cancel := context.WithCancel(ctx)
	last, done, pod := make(chan struct{}), make(chan struct{}), t.state.Pod
	c.stop = func(drain time.Duration) {
		close(last)
		timer := time.AfterFunc(drain, cancel)
		<-done
		timer.Stop()
		cancel()
		c.stop = nil
	}
	t.cleanups = append(t.cleanups, func() { c.halt(0) })
	go func() {
		defer close(done)
		err := jobs.Guard(func() error {
			for {
				_ = c.reader.read(ctx, t.pods(), pod, true, c.kept) // What it misses, the next read gets.
				select {
				case <-last:
					return nil
				case <-time.After(refollowPause):
				}
			}
		})
		if err != nil {
			t.job.Logger.Error("following a run's output", zap.Error(err))
		}
	}()
}

// halt ends the following, if there is any. The read that is under way gets drain to end by itself.
func (c *collector) halt(drain time.Duration) {
	if c.stop != nil {
		c.stop(drain)
	}
}

// save reads the rest of the log, and stores the output. If the command is still
// running, it then follows it again, for saveLastWords.
func (c *collector) save(ctx context.Context, t *task) error {
	if c.halt(0); c.kept == nil {
		c.kept = newOutput()
	}
	running, err := c.readRest(ctx, t)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		t.job.Logf(jobs.Warning, "the end of the output could not be read: %v", err)
		t.job.SetResult(func(result *jobs.Result) { result.OutputTruncated = true })
	}
	if err = c.store(ctx, t); running {
		c.follow(ctx, t)
	}
	return err
}

// saveLastWords stores the output again if it has grown since save. Call it once the pod is gone.
func (c *collector) saveLastWords(ctx context.Context, t *task) error {
	if c.halt(catchUpTime); c.kept == nil || c.kept.total == t.job.Record().Output.Printed {
		return nil
	}
	return c.store(ctx, t)
}

func (c *collector) store(ctx context.Context, t *task) error {
	t.job.SetResult(func(result *jobs.Result) { result.OutputTruncated = result.OutputTruncated || c.kept.omitted() > 0 })
	return t.job.SaveOutput(ctx, c.kept.bytes(), c.kept.total)
}

func (c *collector) readRest(ctx context.Context, t *task) (running bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
	defer cancel()
	var backoff retry.Backoff
	for {
		// Logs are read by name, which another pod may have by now.
		pod, err := t.pods().Get(ctx, t.state.Pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && (pod.UID != t.state.Pod.UID || !hasRun(pod)) {
			return false, nil
		}
		if running = err == nil && diagnose.AppState(pod).Running != nil; running {
			// Its log may have no end, and the command is not to be kept running for it.
			defer time.AfterFunc(catchUpTime, cancel).Stop()
		}
		if err == nil {
			err = c.reader.read(ctx, t.pods(), t.state.Pod, false, c.kept)
		}
		if err == nil || running || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || backoff.Sleep(ctx) != nil {
			return running, err
		}
	}
}
