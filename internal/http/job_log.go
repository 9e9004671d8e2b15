package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

const (
	eventStream = "text/event-stream"
	// waitingLineInterval is the time between a stream's lines on how long the job has waited.
	// They are not part of the stored log, and also keep proxies from closing the stream.
	waitingLineInterval = 10 * time.Second
)

func (s *server) getJobLog(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	after, _ := params.count("after")
	follow, events := params.flag("follow"), acceptsEvents(r)
	if id := r.Header.Get("Last-Event-ID"); events && id != "" {
		var err error
		if after, err = strconv.Atoi(id); err != nil || after < 0 {
			params.reject("Last-Event-ID", "must be the id of an earlier event")
		}
	}
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r, toRead)
	if err != nil {
		return err
	}
	if events {
		return s.streamJobLog(w, r, job, after, eventFormat{})
	}
	if follow {
		return s.streamJobLog(w, r, job, after, plainFormat{})
	}
	// Next never falls below after, even if this replica is behind the one that gave it.
	log := wire.JobLog{
		Items:   []wire.LogLine{},
		Next:    after,
		Done:    job.Status.Finished(),
		Waiting: orNull(scheduler.WaitingLine(job, time.Now())),
	}
	for _, line := range job.Log {
		if line.Seq > after {
			log.Items, log.Next = append(log.Items, wireLine(line)), line.Seq
		}
	}
	suggestPoll(w, job)
	return writeJSON(w, http.StatusOK, log)
}

// logFormat writes the parts of a job log's stream.
type logFormat interface {
	contentType() string
	line(line jobs.Line) string
	waiting(now time.Time, message string) string
	done(status jobs.Status) string
}

func acceptsEvents(r *http.Request) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), eventStream)
}

// streamJobLog sends the lines after a cursor as they are stored, until the job has finished.
func (s *server) streamJobLog(w http.ResponseWriter, r *http.Request, job *jobs.Record, after int, format logFormat) error {
	freeSlot, err := s.takeSlot(job.Namespace, !job.Status.Finished())
	if err != nil {
		return err
	}
	defer freeSlot()
	ctx, stop := s.whileAllowed(s.Draining, r)
	defer stop()
	stream(ctx, w, r, format.contentType(), func(out io.Writer) (err error) {
		for due := time.Now().Add(waitingLineInterval); ; {
			var text strings.Builder
			for _, line := range job.Log {
				if line.Seq > after {
					text.WriteString(format.line(line))
					after = line.Seq
				}
			}
			now := time.Now()
			if job.Status.Finished() {
				text.WriteString(format.done(job.Status))
			} else if !now.Before(due) {
				text.WriteString(format.waiting(now, scheduler.WaitingLine(job, now)))
				due = now.Add(waitingLineInterval)
			}
			if _, err := io.WriteString(out, text.String()); err != nil || job.Status.Finished() {
				return err
			}

			untilDue, cancel := context.WithDeadline(ctx, due)
			job, err = s.Jobs.Await(untilDue, job.ID, func(job *jobs.Record) bool { return len(job.Log) > after })
			cancel()
			if err != nil {
				return err
			}
			if ctx.Err() != nil && !job.Status.Finished() {
				return ctx.Err()
			}
		}
	})
	return nil
}

// plainFormat is for people. A stored message is always one line.
type plainFormat struct{}

func (plainFormat) contentType() string     { return plainText }
func (plainFormat) done(jobs.Status) string { return "" }

func (f plainFormat) line(line jobs.Line) string { return f.waiting(line.Time, line.Message) }

func (plainFormat) waiting(now time.Time, message string) string {
	return now.UTC().Format(time.TimeOnly) + " " + message + "\n"
}

// eventFormat is server-sent events. Only stored lines have an id, so only they move the cursor.
type eventFormat struct{}

func (eventFormat) contentType() string { return eventStream }

func (eventFormat) line(line jobs.Line) string {
	return fmt.Sprintf("id: %d\n%s", line.Seq, eventData(wireLine(line)))
}

func (eventFormat) waiting(_ time.Time, message string) string {
	return "event: waiting\n" + eventData(map[string]string{"message": message})
}

func (eventFormat) done(status jobs.Status) string {
	return "event: done\n" + eventData(map[string]jobs.Status{"status": status})
}

func eventData(value any) string {
	data, _ := encode(value) // Strings, numbers and times always encode, on one line.
	return "data: " + string(data) + "\n"
}
