package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

// logOverlap is how far back a log is asked for again, since the pods' lines do not arrive in order of time.
const logOverlap = 10 * time.Second

// LogLine is a line of an app's log, without its line end. A note of podsvc's own has only Text.
type LogLine struct {
	Pod  string    `json:"pod"`
	Time time.Time `json:"time,omitzero"`
	Text string    `json:"text"`
}

// AppLog passes on each line of an app's log once. With params.Follow it ends only with an error.
func (s *Server) AppLog(ctx context.Context, namespace string, params client.GetAppLogParams, emit func(LogLine) error) error {
	params.Timestamps = true
	var newest time.Time
	latest := map[string]time.Time{}
	send := func(ctx context.Context) (*http.Response, error) {
		if !newest.IsZero() {
			params.Tail, params.Since = nil, newest.Add(-logOverlap).Format(time.RFC3339)
		}
		return s.API.GetAppLog(ctx, namespace, &params)
	}
	return s.repeat(ctx, send, "text/plain", func(body io.Reader) error {
		for emitted, lines := maps.Clone(latest), bufio.NewReader(body); ; {
			text, err := lines.ReadString('\n')
			switch {
			case errors.Is(err, io.EOF) && params.Follow:
				return errors.New("podsvc has ended the stream")
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
			line := parseLogLine(strings.TrimSuffix(text, "\n"))
			if line.Pod != "" && !line.Time.After(emitted[line.Pod]) {
				continue
			}
			if latest[line.Pod] = line.Time; line.Time.After(newest) {
				newest = line.Time
			}
			if err := emit(line); err != nil {
				return writeError{err}
			}
		}
	})
}

func parseLogLine(line string) LogLine {
	pod, rest, _ := strings.Cut(line, " ")
	stamp, text, _ := strings.Cut(rest, " ")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		return LogLine{Text: line}
	}
	return LogLine{pod, at, text}
}
