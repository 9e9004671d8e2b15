package replay

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/jobs"
)

// drainTime is how long the watches get to deliver what has already happened.
const drainTime = time.Second

// Recorder runs podsvc on one namespace of a real cluster, and notes all that happens there.
// The timeline starts at the first Submit; what is there by then is its first state.
type Recorder struct {
	podsvc *podsvc
	notes  *notes
	stop   context.CancelFunc
	start  time.Time
	ids    []string
}

// NewRecorder starts to watch a namespace. Close it when done.
func NewRecorder(ctx context.Context, config *rest.Config, namespace string) (*Recorder, error) {
	ctx, stop := context.WithCancel(ctx)
	r := &Recorder{notes: &notes{tails: map[string]string{}, trim: dropManagedFields}, stop: stop}
	err := r.notes.watchAll(ctx, config, namespace, kinds())
	if err == nil {
		config = rest.CopyConfig(config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return notingTransport{next, r.notes} })
		r.podsvc, err = startPodsvc(ctx, config, namespace, Crash{})
	}
	if err != nil {
		stop()
		return nil, err
	}
	return r, nil
}

// Close stops podsvc and the watches.
func (r *Recorder) Close() {
	r.stop()
	r.podsvc.running.Wait()
}

// Prepare runs a job that comes before the timeline, and returns its Outcome.
func (r *Recorder) Prepare(ctx context.Context, request Request) (string, error) {
	id, err := r.podsvc.submit(ctx, request)
	if err != nil {
		return "", err
	}
	job, err := r.podsvc.finished(ctx, id)
	if err != nil {
		return "", err
	}
	return Outcome(job), nil
}

// Submit starts one of the timeline's jobs.
func (r *Recorder) Submit(ctx context.Context, request Request) error {
	if r.start.IsZero() {
		sleep(ctx, drainTime)
		r.start = time.Now()
	}
	request.Key = fmt.Sprint("job-", len(r.ids)+1)
	r.notes.add(Step{Submit: &request}, time.Now())
	id, err := r.podsvc.submit(ctx, request)
	r.ids = append(r.ids, id)
	return err
}

// Until waits for the first job to meet a condition.
func (r *Recorder) Until(ctx context.Context, condition func(*jobs.Record) bool) error {
	job, err := r.podsvc.front.Await(ctx, r.ids[0], condition)
	if err == nil && !condition(job) {
		err = fmt.Errorf("the job is %s, and never met the condition; its log: %v", job.Status, job.Log)
	}
	return err
}

// Cancel cancels the first job.
func (r *Recorder) Cancel(ctx context.Context) error {
	r.notes.add(Step{Cancel: true}, time.Now())
	_, err := r.podsvc.front.Cancel(ctx, r.ids[0], caller)
	return err
}

// Outage cuts podsvc off from the API server for a while. The cluster goes on.
func (r *Recorder) Outage(ctx context.Context, length time.Duration) {
	r.notes.add(Step{Outage: new(true)}, time.Now())
	r.podsvc.setOutage(true)
	sleep(ctx, length)
	r.notes.add(Step{Outage: new(false)}, time.Now())
	r.podsvc.setOutage(false)
}

// Finish waits for the jobs, and returns the timeline if they have the outcomes that are wanted.
func (r *Recorder) Finish(ctx context.Context, want []string) (*Timeline, error) {
	if len(want) != len(r.ids) {
		return nil, fmt.Errorf("%d outcomes are stated for %d jobs", len(want), len(r.ids))
	}
	for i, id := range r.ids {
		job, err := r.podsvc.finished(ctx, id)
		if err != nil {
			return nil, err
		}
		if Outcome(job) != want[i] {
			return nil, fmt.Errorf("job %d is %s, not %s; its log: %v", i+1, Outcome(job), want[i], job.Log)
		}
	}
	sleep(ctx, drainTime)
	r.Close()
	start := r.start.Truncate(time.Millisecond).UTC()
	return &Timeline{
		Namespace: r.podsvc.namespace, Start: start, Want: want, LogTails: r.notes.tails, Steps: r.notes.steps(start),
	}, r.notes.err
}
