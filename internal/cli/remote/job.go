package remote

import (
	"context"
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
