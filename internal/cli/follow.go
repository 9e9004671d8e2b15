package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/podsvc/podsvc/client"
)

// The steps in which a release runs its two commands.
const commandStep, verifyStep = "release_command", "verify_command"

// followUntil follows a job, with its commands' output among the progress, and shows the verdict. It fails unless the job ends as wanted.
func (s *session) followUntil(ctx context.Context, job jobAnswer, wanted client.JobStatus) error {
	job, err := s.followToVerdict(ctx, job)
	if err != nil {
		return err
	}
	if err := s.answer(job.JSON, func() { s.log.Verdict(job.Value, true) }); err != nil {
		return err
	}
	if job.Value.Status != wanted {
		return exitCode(exitFailed)
	}
	return nil
}

// followToVerdict is followUntil up to the verdict.
func (s *session) followToVerdict(ctx context.Context, job jobAnswer) (jobAnswer, error) {
	var to followers
	if !s.json {
		to.output = s.outputLines
	}
	job, incomplete, err := s.follow(ctx, job, to)
	if incomplete != nil {
		s.log.Say("warning: %v", incomplete)
	}
	return job, err
}

// outputLines returns where a command's output is shown among the progress.
func (s *session) outputLines(step string) io.WriteCloser {
	if step == verifyStep {
		return s.log.Lines("  verify | ")
	}
	return s.log.Lines("  | ")
}

// followers says where the news of a job go, beside its progress.
type followers struct {
	// output, if set, returns the writer for one of the outputs that outputsOf names.
	output func(step string) io.WriteCloser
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

	// A job's commands run one after the other, and their outputs are written so too.
	var copies errgroup.Group
	copies.SetLimit(1)
	begun := map[string]bool{}
	ended, err = s.poll(ctx, job, func(job client.Job, log client.JobLog) {
		for _, step := range outputsOf(job) {
			if to.output != nil && !begun[step] {
				begun[step] = true
				copies.Go(func() error { return s.copyOutput(ctx, id, step, to.output(step)) })
			}
		}
		if to.onUpdate != nil {
			to.onUpdate(job)
		}
		progress.Update(job, log)
	})
	if err != nil {
		stop()
	}
	incomplete = copies.Wait()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		if cause, ok := errors.AsType[verbFailed](context.Cause(ctx)); ok {
			err = cause
		}
		return ended, nil, errorWithAdvice{err, s.jobAdvice(id)}
	}
	return ended, incomplete, nil
}

// jobAdvice is for a verb that leaves a job unfinished.
func (s *session) jobAdvice(id string) string {
	return fmt.Sprintf("The job goes on by itself.\n  To follow it: %s\n  To cancel it: %s", s.commandLine("job", id), s.commandLine("cancel", id))
}

// copyOutput writes one of a job's outputs to w, and closes that.
func (s *session) copyOutput(ctx context.Context, id, step string, w io.WriteCloser) error {
	if err := cmp.Or(s.podsvc.FollowStepOutput(ctx, id, step, w), w.Close()); err != nil {
		return fmt.Errorf("the %s's output is incomplete: %w", strings.ReplaceAll(cmp.Or(step, "command"), "_", " "), err)
	}
	return nil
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

// outputsOf names the outputs that are worth following by now: "" for that of a run or a release command, and a verify command's by its step.
func outputsOf(job client.Job) (steps []string) {
	if job.Kind == "run" {
		return []string{""}
	}
	for _, step := range job.Steps {
		switch {
		case step.Name == commandStep:
			steps = append(steps, "")
		case step.Name == verifyStep && !step.StartedAt.IsZero():
			steps = append(steps, verifyStep)
		}
	}
	return steps
}
