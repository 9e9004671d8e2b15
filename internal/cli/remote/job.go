package remote

import (
	"context"
	"io"
	"net/http"

	"github.com/podsvc/podsvc/client"
)

// Job is a job as podsvc has answered.
type Job = Answer[client.Job]

// Follow reports a job and the new lines of its log about once a second, and returns the job once it has finished.
func (s *Server) Follow(ctx context.Context, job Job, report func(client.Job, client.JobLog)) (Job, error) {
	for id, after := job.Value.ID, 0; ; {
		log, err := Call[client.JobLog](ctx, s, func(ctx context.Context) (*http.Response, error) {
			return s.API.GetJobLog(ctx, id, &client.GetJobLogParams{After: after})
		})
		if err != nil {
			return job, err
		}
		after = log.Value.Next
		if report(job.Value, log.Value); job.Value.Status.Finished() {
			return job, nil
		}
		next, err := Call[client.Job](ctx, s, func(ctx context.Context) (*http.Response, error) {
			return s.API.GetJob(ctx, id, &client.GetJobParams{Wait: 1})
		})
		if err != nil {
			return job, err
		}
		job = next
	}
}

// Output writes what a job's command prints, each byte once, until the job has finished.
func (s *Server) Output(ctx context.Context, id string, w io.Writer) error {
	params := client.GetJobOutputParams{Follow: true}
	send := func(ctx context.Context) (*http.Response, error) { return s.API.GetJobOutput(ctx, id, &params) }
	return s.repeat(ctx, send, "text/plain", func(body io.Reader) error {
		written, err := io.Copy(ownWriter{w}, body)
		params.Offset += int(written)
		return err
	})
}

// writeError is a failure to write what was read, which no further call can mend.
type writeError struct{ error }

// ownWriter marks its errors as writeErrors.
type ownWriter struct{ io.Writer }

func (w ownWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		return n, writeError{err}
	}
	return n, nil
}
