package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

func newJobs() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jobs",
		Short:   "List the latest jobs, of one app or of all",
		Example: "  podsvc jobs -n shop\n  podsvc jobs --status queued,running",
		Args:    arguments(0, 0),
	}
	statuses := cmd.Flags().StringSlice("status", nil, "only jobs that are queued, running, succeeded, failed or canceled")
	limit := cmd.Flags().Int("limit", 20, "the most jobs to list, up to 500")
	return callsPodsvc(cmd, 0, func(ctx context.Context, s *session, _ []string) error {
		params := client.ListJobsParams{Namespace: s.app, Limit: *limit}
		for _, status := range *statuses {
			params.Status = append(params.Status, client.JobStatus(status))
		}
		list, err := s.jobs(ctx, params)
		if err != nil {
			return err
		}
		return s.answer(list.JSON, func() {
			if s.out.Jobs(list.Value.Items); list.Value.NextCursor != "" {
				s.log.Say("There are older ones; raise --limit to see them.")
			}
		})
	})
}

func (s *session) jobs(ctx context.Context, params client.ListJobsParams) (remote.Answer[client.JobList], error) {
	return remote.Call[client.JobList](ctx, s.server, func(ctx context.Context) (*http.Response, error) {
		return s.server.API.ListJobs(ctx, &params)
	})
}

func newJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "job ID",
		Short:             "Follow a job to its verdict",
		Example:           "  podsvc job 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9",
		Args:              arguments(1, 1),
		ValidArgsFunction: completingOne(jobIDs()),
	}
	return callsPodsvc(cmd, followsJob, func(ctx context.Context, s *session, args []string) error {
		return s.followUntil(ctx, client.JobStatusSucceeded, func(ctx context.Context) (*http.Response, error) {
			return s.server.API.GetJob(ctx, args[0], nil)
		})
	})
}

func newCancel() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Cancel a job, and wait until its changes are taken back",
		Long:              "Cancel a job, and wait until its changes are taken back.\nThe exit code is 1 if the job has ended in another way.",
		Example:           "  podsvc cancel 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9",
		Args:              arguments(1, 1),
		ValidArgsFunction: completingOne(jobIDs(client.JobStatusQueued, client.JobStatusRunning)),
	}
	return callsPodsvc(cmd, followsJob, func(ctx context.Context, s *session, args []string) error {
		return s.followUntil(ctx, client.JobStatusCanceled, func(ctx context.Context) (*http.Response, error) {
			response, err := s.server.API.CancelJob(ctx, args[0], nil)
			if err != nil || response.StatusCode != http.StatusConflict {
				return response, err
			}
			// The job has ended, perhaps by an earlier try of this cancel.
			_ = response.Body.Close()
			return s.server.API.GetJob(ctx, args[0], nil)
		})
	})
}

// followUntil follows the job with which a call is answered, and fails unless it ends as wanted.
func (s *session) followUntil(ctx context.Context, wanted client.JobStatus, send remote.Send) error {
	job, err := remote.Call[client.Job](ctx, s.server, send)
	if err == nil {
		job, err = s.followAndShow(ctx, job)
	}
	if err != nil || job.Value.Status == wanted {
		return err
	}
	if wanted == client.JobStatusCanceled {
		s.log.Say("The job had its verdict before it could be canceled.")
	}
	return exitCode(exitFailed)
}
