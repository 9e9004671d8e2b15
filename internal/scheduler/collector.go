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
)

// collector gathers a run's output while the pod runs, since a pod that is
// deleted takes its log along. The zero value is ready to use.
type collector struct {
	reader logReader
	kept   *excerpt
	// stop ends the following and waits for that; it is nil before follow.
	stop func()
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
	ctx, cancel := context.WithCancel(ctx)
	done, pod := make(chan struct{}), t.state.Pod
	c.kept, c.stop = newOutput(), func() { cancel(); <-done }
	t.cleanups = append(t.cleanups, c.stop)
	go func() {
		defer close(done)
		err := jobs.Guard(func() error {
			for ctx.Err() == nil {
				_ = c.reader.read(ctx, t.pods(), pod, true, c.kept) // What it misses, the next read gets.
				select {
				case <-ctx.Done():
				case <-time.After(refollowPause):
				}
			}
			return nil
		})
		if err != nil {
			t.job.Logger.Error("following a run's output", zap.Error(err))
		}
	}()
}

// save reads the rest of the log, and stores the output.
func (c *collector) save(ctx context.Context, t *task) error {
	if c.stop != nil {
		c.stop()
	} else {
		c.kept = newOutput()
	}
	err := c.readRest(ctx, t)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		t.job.Logf(jobs.Warning, "the end of the output could not be read: %v", err)
	}
	t.job.SetResult(func(result *jobs.Result) { result.OutputTruncated = err != nil || c.kept.omitted() > 0 })
	return t.job.SaveOutput(ctx, c.kept.bytes(), c.kept.total)
}

func (c *collector) readRest(ctx context.Context, t *task) error {
	ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
	defer cancel()
	var backoff retry.Backoff
	for {
		// Logs are read by name, which another pod may have by now.
		pod, err := t.pods().Get(ctx, t.state.Pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && (pod.UID != t.state.Pod.UID || !hasRun(pod)) {
			return nil
		}
		if err == nil {
			err = c.reader.read(ctx, t.pods(), t.state.Pod, false, c.kept)
		}
		if err == nil || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || backoff.Sleep(ctx) != nil {
			return err
		}
	}
}
