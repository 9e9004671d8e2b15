package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

type jobsOptions struct {
	statuses []string
	limit    int
}

func newJobs(sys system) *cobra.Command {
	var o jobsOptions
	cmd := &cobra.Command{
		Use:     "jobs",
		Short:   "List the latest jobs, of one app or of all",
		Example: "  podsvc jobs -n shop\n  podsvc jobs --status queued,running",
		Args:    arguments(0, 0),
	}
	cmd.Flags().StringSliceVar(&o.statuses, "status", nil, "only jobs that are queued, running, succeeded, failed or canceled")
	cmd.Flags().IntVar(&o.limit, "limit", 20, "the most jobs to list, up to 500")
	return newConnection(sys, firstRetryForRead).bind(cmd, o.run)
}

func (o *jobsOptions) run(ctx context.Context, s *session, _ []string) error {
	params := client.ListJobsParams{Namespace: s.app, Limit: o.limit}
	for _, status := range o.statuses {
		params.Status = append(params.Status, client.JobStatus(status))
	}
	list, err := s.jobs(ctx, params)
	if err != nil {
		return err
	}
	return s.answer(list.JSON, func() {
		s.out.Jobs(list.Value.Items)
		if list.Value.NextCursor != "" {
			s.log.Say("There are older ones; raise --limit to see them.")
		}
	})
}

type jobOptions struct{ step optional[string] }

func newJob(sys system) *cobra.Command {
	var o jobOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "job ID",
		Short:             "Follow a job to its verdict",
		Long:              "Follow a job to its verdict. The start or the end of its id will do, if no other job has that.",
		Example:           "  podsvc job 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9\n  podsvc job 41b7c9 --step verify_command",
		Args:              arguments(1, 1),
		ValidArgsFunction: conn.completeArgument(jobIDs()),
	}
	o.step.addFlag(cmd, "step", "", "write only what a release's "+commandStep+" or "+verifyStep+" prints, to standard output")
	_ = cmd.RegisterFlagCompletionFunc("step", cobra.FixedCompletions([]string{commandStep, verifyStep}, cobra.ShellCompDirectiveNoFileComp))
	return conn.bind(cmd, o.run)
}

func (o *jobOptions) run(ctx context.Context, s *session, args []string) error {
	if o.step.given() {
		return o.writeOutput(ctx, s, args[0])
	}
	job, err := s.findJob(ctx, args[0])
	if err != nil {
		return err
	}
	return s.followUntil(ctx, job, client.JobStatusSucceeded)
}

// writeOutput passes on what the step's command prints, until that has ended.
func (o *jobOptions) writeOutput(ctx context.Context, s *session, id string) error {
	if err := refuseEmpty(o.step); err != nil {
		return err
	}
	if s.json {
		return errors.New("--step writes a command's output as it is; leave out -o json")
	}
	job, err := s.findJob(ctx, id)
	// Until podsvc has worked out a release, it has only its first step.
	for err == nil && len(job.Value.Steps) == 1 && !job.Value.Status.Finished() {
		job, err = s.job(ctx, job.Value.ID, &client.GetJobParams{Wait: 1})
	}
	if err != nil {
		return err
	}
	err = s.podsvc.FollowStepOutput(ctx, job.Value.ID, o.step.value, s.stdout)
	_, isRefused := errors.AsType[*client.Problem](err)
	_, isUnreachable := errors.AsType[*client.Unreachable](err)
	if err == nil || isRefused || isUnreachable || ctx.Err() != nil {
		return err
	}
	return verbFailed{fmt.Errorf("the command's output is incomplete: %w", err)}
}

func newCancel(sys system) *cobra.Command {
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Cancel a job, and wait until its changes are taken back",
		Long:              "Cancel a job, and wait until its changes are taken back.\nThe exit code is 1 if the job has ended in another way.",
		Example:           "  podsvc cancel 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9",
		Args:              arguments(1, 1),
		ValidArgsFunction: conn.completeArgument(jobIDs(client.JobStatusQueued, client.JobStatusRunning)),
	}
	return conn.bind(cmd, runCancel)
}

func runCancel(ctx context.Context, s *session, args []string) error {
	id := args[0]
	if len(id) < wholeID {
		job, err := s.findJob(ctx, id)
		if err != nil {
			return err
		}
		id = job.Value.ID
	}
	job, err := s.cancel(ctx, id)
	if err != nil {
		return err
	}
	err = s.followUntil(ctx, job, client.JobStatusCanceled)
	if errors.Is(err, exitCode(exitFailed)) {
		s.log.Say("The job had its verdict before it could be canceled.")
	}
	return err
}
