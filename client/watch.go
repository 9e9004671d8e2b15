package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"
)

// longestSilence is three times the pause after which podsvc shows that a stream is alive.
const longestSilence = 45 * time.Second

// WatchJobs yields each unfinished job that matches params, which may be nil, and then each job
// whenever it is accepted, starts, changes its stage or ends. A job may come twice, but no end is missed,
// unless params.Status leaves it out.
//
// It reconnects by itself for as long as ctx lasts. It ends with ctx's error, or with
// a [*Problem] if podsvc refuses the request.
func (c *ClientWithResponses) WatchJobs(ctx context.Context, params *ListJobsParams) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		watch := jobWatch{client: c, yield: yield}
		if params != nil {
			watch.params = *params
		}
		for {
			pause, err := watch.connect(ctx)
			if watch.stopped {
				return
			}
			if pause > 0 {
				err = sleep(ctx, pause, err)
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

type jobWatch struct {
	client *ClientWithResponses
	params ListJobsParams
	yield  func(*Job, error) bool
	// stopped means that the caller wants no more.
	stopped bool
}

// connect reads one stream to its end. pause is the time until the next try, or 0 if none can do better.
func (w *jobWatch) connect(ctx context.Context) (pause time.Duration, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(longestSilence, cancel)
	defer silence.Stop()
	response, err := w.client.ListJobs(ctx, &w.params, func(_ context.Context, request *http.Request) error {
		request.Header.Set("Accept", "text/event-stream")
		return nil
	})
	if err != nil {
		return time.Second, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body) // The status says enough.
		return refusalOf(response, body)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return 0, errors.New("the answer is no stream of jobs; check podsvc's address and version")
	}

	lines := bufio.NewReader(response.Body)
	for {
		silence.Reset(longestSilence)
		event, err := readEvent(lines)
		if silence.Stop(); err != nil {
			return time.Second, err
		}
		if event["event"] == "job" {
			job := new(Job)
			if err := json.Unmarshal([]byte(event["data"]), job); err != nil {
				return 0, err
			}
			if w.stopped = !w.yield(job, nil); w.stopped {
				return 0, nil
			}
		}
		if id := event["id"]; id != "" {
			w.params.LastEventID = id
		}
	}
}

// readEvent returns the fields of the next server-sent event. podsvc sends each on one line.
func readEvent(lines *bufio.Reader) (map[string]string, error) {
	event := map[string]string{}
	for {
		line, err := lines.ReadString('\n')
		if line = strings.TrimRight(line, "\r\n"); err != nil || line == "" {
			return event, err
		}
		name, value, _ := strings.Cut(line, ":")
		event[name] = strings.TrimPrefix(value, " ")
	}
}
