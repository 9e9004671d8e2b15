package runlog

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs"
	"github.com/podsvc/podsvc/internal/retry"
)

const (
	// Once the command has ended, a stream gets up to drainLimit to hand over the rest,
	// unless it gives nothing for drainIdle. An open stream still reads a file that has
	// been rotated away or deleted, which no new request can.
	drainIdle  = 10 * time.Second
	drainLimit = 5 * time.Minute
	// A command that is to be stopped is kept running for at most catchUpLimit, until
	// its stream has given nothing for catchUpIdle.
	catchUpIdle  = 500 * time.Millisecond
	catchUpLimit = 3 * time.Second
	// startSlack is too short for a command to fill a log file. Its start is known only to the second.
	startSlack = 2 * time.Second
	// retryLimit is how long a kubelet or an API server that does not answer is tried.
	retryLimit = 30 * time.Second
)

// Collector gathers a run's output while its pod is there, since a pod that is deleted
// takes its log along, and stores it with the job. Where it may have missed some, it
// says so in the output and in a warning. Close it when done.
type Collector struct {
	pods   typedcorev1.PodInterface
	task   *jobs.Task
	keeper jobs.OutputKeeper

	output buffer
	// cursor belongs to the follower while there is one.
	cursor   *cursor
	follower *follower
	// firstReadAt is when this collector first asked for the log, and firstLineAt the time of the first line that it got.
	firstReadAt, firstLineAt time.Time
	// confirmedStart means that an earlier leader saw the same first line.
	confirmedStart bool
	// unstored means that there is something for Store to do.
	unstored bool
}

// NewCollector returns a collector for a job or a step whose pod is among pods.
func NewCollector(pods typedcorev1.PodInterface, task *jobs.Task, memory Memory) *Collector {
	job := task.Job()
	c := &Collector{
		pods: pods, task: task, keeper: job.OutputKeeper(ownerOf(task.StepName())),
		output: buffer{kept: newExcerpt(), sum: sha256.New(), memory: memory.steps.NewShare(job.Record().Namespace)},
	}
	c.cursor = newCursor(&c.output, func(at time.Time) bool {
		// An earlier leader may have seen lines that the node has rotated away since.
		c.firstLineAt, c.confirmedStart = at, at.Equal(c.keeper.Note().FirstOutputAt)
		c.keeper.SetFirstOutputAt(at)
		return !at.After(c.keeper.Note().FirstOutputAt)
	})
	c.cursor.OnLine = c.output.touch
	return c
}

// Follow starts to read the pod's log in the background, unless it has already.
func (c *Collector) Follow(ctx context.Context, pod snapshot.PodRef) {
	if c.follower != nil {
		return
	}
	c.follower = follow(ctx, func(ctx context.Context) {
		err := jobs.Guard(func() error {
			if c.output.hasMemory() {
				_ = c.read(ctx, pod, true) // What it misses, the next read gets or notes.
			}
			return nil
		})
		if err != nil {
			c.task.Job().Logger().Error("following a run's output", zap.Error(err))
		}
	})
}

func (c *Collector) read(ctx context.Context, pod snapshot.PodRef, follow bool) error {
	if c.firstLineAt.IsZero() && !c.cursor.ended {
		c.firstReadAt = time.Now()
	}
	return c.cursor.read(ctx, c.pods, pod, follow)
}

// Close ends the following, if there is any, and gives back the output's memory.
func (c *Collector) Close() {
	c.stopFollowing()
	c.output.freeMemory()
}

func (c *Collector) stopFollowing() {
	if c.follower != nil {
		c.follower.stop()
		c.follower = nil
	}
}

// drain ends the following once the stream that is open has ended by itself, or has stalled.
func (c *Collector) drain(ctx context.Context) {
	if c.follower != nil {
		close(c.follower.last)
		c.output.awaitIdle(ctx, time.Now(), drainIdle, drainLimit, c.follower.done)
		c.stopFollowing()
	}
}

// Gather reads the output, before the pod is deleted. If the command is still running,
// it reads what there is so far and goes on following, for GatherRest.
func (c *Collector) Gather(ctx context.Context, ref snapshot.PodRef) {
	if c.keeper.Note().Output != nil && c.task.Work().Result.ExitCode != nil {
		return // An earlier leader has stored all of it.
	}
	c.unstored = true
	c.output.takeAll()
	pod, err := c.getPod(ctx, ref)
	switch {
	case ctx.Err() != nil:
	case err == nil && pod != nil && ref.State(pod).Running != nil:
		c.Follow(ctx, ref)
		c.output.awaitIdle(ctx, c.follower.began, catchUpIdle, catchUpLimit, nil)
	case err == nil && pod != nil && hasLog(ref.State(pod)):
		c.drain(ctx)
		c.readToEnd(ctx, ref, ref.State(pod).Terminated)
	case err == nil && pod != nil && c.follower == nil:
		// The command has not started.
	default:
		c.drain(ctx)
		c.checkEnded()
	}
}

// GatherRest adds what the command has printed since Gather, while it was being stopped. Call it once the pod is gone.
func (c *Collector) GatherRest(ctx context.Context) {
	if c.follower != nil {
		c.unstored = true
		c.drain(ctx)
		c.checkEnded()
	}
}

// getPod returns the pod, or nil if it is gone. Logs are read by name, which another pod may have by now.
func (c *Collector) getPod(ctx context.Context, ref snapshot.PodRef) (pod *corev1.Pod, err error) {
	err = retryBriefly(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, retryLimit)
		defer cancel()
		pod, err = c.pods.Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && pod.UID != ref.UID {
			pod, err = nil, nil
		}
		return err
	})
	return pod, err
}

// readToEnd reads what is left of the log of a container that has ended.
func (c *Collector) readToEnd(ctx context.Context, ref snapshot.PodRef, exit *corev1.ContainerStateTerminated) {
	wasComplete := c.cursor.ended
	err := retryBriefly(ctx, func() (err error) {
		c.follower = follow(ctx, func(ctx context.Context) { err = c.read(ctx, ref, false) })
		c.drain(ctx)
		if wasComplete && errors.Is(err, logs.ErrNodeMessage) {
			return nil // The container has been removed.
		}
		return err
	})
	// A pod that someone has deleted may lose its log just after the stream has reached its end.
	if err != nil && !c.cursor.ended && ctx.Err() == nil {
		c.task.Logf(jobs.Warning, "the end of the output could not be read: %v", err)
		_ = c.cursor.Gap() // By now the buffer takes all.
	}
	if err != nil {
		return
	}
	_ = c.cursor.Finish(exit.FinishedAt.Time)
	c.checkStart(exit)
}

// retryBriefly repeats a call for up to retryLimit, unless it is refused.
func retryBriefly(ctx context.Context, call func() error) error {
	var backoff retry.Backoff
	for until := time.Now().Add(retryLimit); ; {
		err := call()
		if err == nil || logs.IsGone(err) || apierrors.IsForbidden(err) || time.Now().After(until) || backoff.Sleep(ctx) != nil {
			return err
		}
	}
}
