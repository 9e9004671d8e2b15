package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/client"
)

// followUntil follows a job, with its command's output among the progress, and shows the verdict. It fails unless the job ends as wanted.
func (s *session) followUntil(ctx context.Context, job jobAnswer, wanted client.JobStatus) error {
	var to followers
	if !s.json {
		to.output = s.log.Lines("  | ")
	}
	job, incomplete, err := s.follow(ctx, job, to)
	if err != nil {
		return err
	}
	if incomplete != nil {
		s.log.Say("warning: %v", incomplete)
	}
	if err := s.answer(job.JSON, func() { s.log.Verdict(job.Value, true) }); err != nil {
		return err
	}
	if job.Value.Status != wanted {
		return exitCode(exitFailed)
	}
	return nil
}

// followers says where the news of a job go, beside its progress.
type followers struct {
	// output, if set, gets what the job's command prints.
	output io.WriteCloser
	// sharesTerminal means that output goes straight to the terminal, so that no progress bar can be redrawn.
	sharesTerminal bool
	// onUpdate, if set, is told of each state of the job.
	onUpdate func(client.Job)
}

// follow shows a job's progress until it has finished. incomplete says why, if the output has not been written whole.
func (s *session) follow(ctx context.Context, job jobAnswer, to followers) (ended jobAnswer, incomplete, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	id, progress := job.Value.ID, s.log.Progress(job.Value, to.sharesTerminal)
	defer progress.Close()

	var copied chan error
	ended, err = s.poll(ctx, job, func(job client.Job, log client.JobLog) {
		if copied == nil && to.output != nil && hasCommand(job) {
			copied = make(chan error, 1)
			go func() { copied <- cmp.Or(s.podsvc.FollowOutput(ctx, id, to.output), to.output.Close()) }()
		}
		if to.onUpdate != nil {
			to.onUpdate(job)
		}
		progress.Update(job, log)
	})
	if err != nil {
		stop()
	}
	if copied != nil {
		incomplete = <-copied
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		if cause, ok := errors.AsType[verbFailed](context.Cause(ctx)); ok {
			err = cause
		}
		return ended, nil, errorWithAdvice{err, fmt.Sprintf("The job goes on by itself.\n  To follow it: %s\n  To cancel it: %s", s.commandLine("job", id), s.commandLine("cancel", id))}
	}
	if incomplete != nil {
		incomplete = fmt.Errorf("the command's output is incomplete: %w", incomplete)
	}
	return ended, incomplete, nil
}

// poll reports a job and the new lines of its log about once a second, and returns the job once it has finished.
func (s *session) poll(ctx context.Context, job jobAnswer, report func(client.Job, client.JobLog)) (jobAnswer, error) {
	id, after := job.Value.ID, 0
	for {
		log, err := client.Call[client.JobLog](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
			return s.podsvc.API.GetJobLog(ctx, id, &client.GetJobLogParams{After: after})
		})
		if err != nil {
			return job, err
		}
		after = log.Next
		report(job.Value, log)
		if job.Value.Status.Finished() {
			return job, nil
		}
		if job, err = s.job(ctx, id, &client.GetJobParams{Wait: 1}); err != nil {
			return job, err
		}
	}
}

func hasCommand(job client.Job) bool {
	return job.Kind == "run" || slices.ContainsFunc(job.Steps, func(step client.Step) bool { return step.Name == "release_command" })
}
