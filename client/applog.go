package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

// logOverlap is how far back a log is asked for again, since the pods' lines do not arrive in order of time.
const logOverlap = 10 * time.Second

// AppLogLine is a line of an app's log, without its line end. A note of podsvc's own has only Text.
type AppLogLine struct {
	Pod  string    `json:"pod"`
	Time time.Time `json:"time,omitzero"`
	Text string    `json:"text"`
}

// FollowAppLog passes on each line of an app's log once. With params.Follow it ends only with an error.
func (r *Retrier) FollowAppLog(ctx context.Context, namespace string, params GetAppLogParams, emit func(AppLogLine) error) error {
	params.Timestamps = true
	var newest time.Time
	newestOfPod := map[string]time.Time{}
	send := func(ctx context.Context) (*http.Response, error) {
		if !newest.IsZero() {
			params.Tail, params.Since = nil, newest.Add(-logOverlap).Format(time.RFC3339)
		}
		return r.API.GetAppLog(ctx, namespace, &params)
	}
	return r.repeat(ctx, send, "text/plain", func(body io.Reader) error {
		// Lines of one stream may share a time, so only those of earlier streams count as seen.
		seenUntil, lines := maps.Clone(newestOfPod), bufio.NewReader(body)
		for {
			text, err := lines.ReadString('\n')
			switch {
			case errors.Is(err, io.EOF) && params.Follow:
				return errors.New("podsvc has ended the stream")
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
			line := parseAppLogLine(strings.TrimSuffix(text, "\n"))
			if line.Pod != "" && !line.Time.After(seenUntil[line.Pod]) {
				continue
			}
			newestOfPod[line.Pod] = line.Time
			if line.Time.After(newest) {
				newest = line.Time
			}
			if err := emit(line); err != nil {
				return permanent{err}
			}
		}
	})
}

func parseAppLogLine(line string) AppLogLine {
	pod, rest, _ := strings.Cut(line, " ")
	stamp, text, _ := strings.Cut(rest, " ")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		return AppLogLine{Text: line}
	}
	return AppLogLine{pod, at, text}
}
