package runlog

import (
	"context"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

const (
	// lastReadTimeout is how long a kubelet gets to hand over the rest of the output.
	lastReadTimeout = 30 * time.Second
	// catchUpTime is the same for a command that is being stopped.
	catchUpTime = 3 * time.Second
)

// Collector gathers a run's output while its pod is there, since a pod that is
// deleted takes its log along, and stores it with the job. Close it when done.
type Collector struct {
	pods typedcorev1.PodInterface
	job  *jobs.Job

	cursor cursor
	// output is nil until the log is first read.
	output *excerpt.Writer
	// stopFollowing is set while the log is followed.
	stopFollowing func(drain time.Duration)
}

// NewCollector returns a collector for a job whose pod is among pods.
func NewCollector(pods typedcorev1.PodInterface, job *jobs.Job) *Collector {
	return &Collector{pods: pods, job: job}
}

// Follow starts to read the pod's log in the background, unless it has already.
func (c *Collector) Follow(ctx context.Context, pod snapshot.PodRef) {
	if c.stopFollowing != nil {
		return
	}
	if c.output == nil {
		c.output = newExcerpt()
	}
	ctx, cancel := context.WithCancel(ctx)
	last, done := make(chan struct{}), make(chan struct{})
	c.stopFollowing = func(drain time.Duration) {
		close(last)
		timer := time.AfterFunc(drain, cancel)
		<-done
		timer.Stop()
		cancel()
	}
	go func() {
		defer close(done)
		err := jobs.Guard(func() error {
			for {
				_ = c.cursor.read(ctx, c.pods, pod, true, c.output) // What it misses, the next read gets.
				select {
				case <-last:
					return nil
				case <-time.After(refollowPause):
				}
			}
		})
		if err != nil {
			c.job.Logger.Error("following a run's output", zap.Error(err))
		}
	}()
}

// Close ends the following, if there is any.
func (c *Collector) Close() { c.drain(0) }

// drain ends the following, after giving the read that is under way some time to end by itself.
func (c *Collector) drain(limit time.Duration) {
	if c.stopFollowing != nil {
		c.stopFollowing(limit)
		c.stopFollowing = nil
	}
}

// Save reads the rest of the log, and stores the output. If the command is still
// running, it then follows the log again, for SaveAgain.
func (c *Collector) Save(ctx context.Context, pod snapshot.PodRef) error {
	if c.drain(0); c.output == nil {
		c.output = newExcerpt()
	}
	running, err := c.readRest(ctx, pod)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		c.job.Logf(jobs.Warning, "the end of the output could not be read: %v", err)
		c.job.SetResult(func(result *jobs.Result) { result.OutputTruncated = true })
	}
	if err = c.store(ctx); running {
		c.Follow(ctx, pod)
	}
	return err
}

// SaveAgain adds what the command has printed since Save, while it was being stopped. Call it once the pod is gone.
func (c *Collector) SaveAgain(ctx context.Context) error {
	if c.drain(catchUpTime); c.output == nil || c.output.Total() == c.job.Record().Output.Printed {
		return nil
	}
	return c.store(ctx)
}

func (c *Collector) store(ctx context.Context) error {
	c.job.SetResult(func(result *jobs.Result) { result.OutputTruncated = result.OutputTruncated || c.output.Omitted() > 0 })
	return c.job.SaveOutput(ctx, storedForm(c.output), c.output.Total())
}

func (c *Collector) readRest(ctx context.Context, ref snapshot.PodRef) (running bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
	defer cancel()
	var backoff retry.Backoff
	for {
		// Logs are read by name, which another pod may have by now.
		pod, err := c.pods.Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && (pod.UID != ref.UID || !hasLog(pod)) {
			return false, nil
		}
		if running = err == nil && diagnose.AppState(pod).Running != nil; running {
			// Its log may have no end, and the command is not to be kept running for it.
			defer time.AfterFunc(catchUpTime, cancel).Stop()
		}
		if err == nil {
			err = c.cursor.read(ctx, c.pods, ref, false, c.output)
		}
		if err == nil || running || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || backoff.Sleep(ctx) != nil {
			return running, err
		}
	}
}
