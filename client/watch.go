package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"strings"
)

const eventStream = "text/event-stream"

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
