package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"math"
	"net/http"
	"strings"
	"time"
)

const (
	// holdSeconds is below the minute after which many proxies cut a silent connection.
	holdSeconds = 30
	// longestSilence is when a connection counts as dead. podsvc shows every 15 s that a stream of jobs is alive.
	longestSilence = 45 * time.Second
	eventStream    = "text/event-stream"
)

// Finished reports whether the status is final, so that polling can stop.
func (s JobStatus) Finished() bool {
	return s == JobStatusSucceeded || s == JobStatusFailed || s == JobStatusCanceled
}

// WaitForJob returns a job once it has finished. A job that failed or was
// canceled is not an error: look at its Status.
//
// It rides out a restart of podsvc and an outage of the cluster for as long as
// ctx lasts, and then returns ctx's error with the last trouble. Any other
// refusal is a [*Problem]. The job goes on whatever this returns.
func (c *ClientWithResponses) WaitForJob(ctx context.Context, id string) (*Job, error) {
	retrier := c.endlessRetrier()
	send := failingOnSilence(func(ctx context.Context) (*http.Response, error) {
		return c.GetJob(ctx, id, &GetJobParams{Wait: holdSeconds})
	})
	for {
		asked := time.Now()
		job, err := Call[Job](ctx, retrier, send)
		switch {
		case err != nil:
		case job.Status == "":
			err = &Unreachable{NeverConnected: true, cause: errNotPodsvc}
		case job.Status.Finished():
			return &job, nil
		default:
			err = sleep(ctx, time.Second-time.Since(asked)) // Only an answer that was not held needs a pause.
		}
		if err != nil {
			return nil, err
		}
	}
}

// endlessRetrier repeats a call for as long as its context lasts.
func (c *ClientWithResponses) endlessRetrier() *Retrier {
	return &Retrier{API: c, RetryFor: math.MaxInt64}
}

// failingOnSilence breaks off an attempt once it has waited longestSilence for its answer, or for more of that.
func failingOnSilence(send sendFunc) sendFunc {
	return func(ctx context.Context) (*http.Response, error) {
		ctx, cancel := context.WithCancel(ctx)
		silence := time.AfterFunc(longestSilence, cancel)
		defer silence.Stop()
		response, err := send(ctx)
		if err != nil {
			cancel()
			return nil, err
		}
		response.Body = watchedBody{response.Body, silence, cancel}
		return response, nil
	}
}

// watchedBody runs its timer only during a Read, so that a slow reader is not taken for a dead connection.
type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
	cancel  context.CancelFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.silence.Reset(longestSilence)
	defer b.silence.Stop()
	return b.ReadCloser.Read(p)
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// WatchJobs yields each unfinished job that matches params, which may be nil, and then each job
// whenever it is accepted, starts, changes its stage or ends. A job may come twice, but no end is missed,
// unless params.Status leaves it out.
//
// It reconnects by itself for as long as ctx lasts. It ends with ctx's error, or with
// a [*Problem] if podsvc refuses the request.
func (c *ClientWithResponses) WatchJobs(ctx context.Context, params *ListJobsParams) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		query := *cmp.Or(params, &ListJobsParams{})
		send := failingOnSilence(func(ctx context.Context) (*http.Response, error) {
			return c.ListJobs(ctx, &query, withHeader("Accept", eventStream))
		})
		err := c.endlessRetrier().repeat(ctx, send, eventStream, func(body io.Reader) error {
			return readJobs(bufio.NewReader(body), &query.LastEventID, yield)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// readJobs yields the jobs of one stream, and notes where the next stream is to resume.
// It returns nil only if the caller wants no more.
func readJobs(lines *bufio.Reader, lastEventID *string, yield func(*Job, error) bool) error {
	for {
		event, err := readEvent(lines)
		if err != nil {
			return err
		}
		if event["event"] == "job" {
			job := new(Job)
			if err := json.Unmarshal([]byte(event["data"]), job); err != nil {
				return permanent{err}
			}
			if !yield(job, nil) {
				return nil
			}
		}
		*lastEventID = cmp.Or(event["id"], *lastEventID)
	}
}

// readEvent returns the fields of the next server-sent event. podsvc sends each on one line.
func readEvent(lines *bufio.Reader) (map[string]string, error) {
	event := map[string]string{}
	for {
		line, err := lines.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		if err != nil || line == "" {
			return event, err
		}
		name, value, _ := strings.Cut(line, ":")
		event[name] = strings.TrimPrefix(value, " ")
	}
}
