package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

// startCall sends a request that starts a job.
type startCall func(ctx context.Context, key string, body io.Reader) (*http.Response, error)

const jsonType = "application/json"

// start starts a job, once, however often the request has to be sent.
func (s *session) start(ctx context.Context, request *releasefile.Request, call startCall) (remote.Job, error) {
	body, err := request.MarshalJSON()
	if err != nil {
		return remote.Job{}, err
	}
	key, _ := s.cmd.Flags().GetString("idempotency-key")
	key = cmp.Or(key, rand.Text())
	job, err := remote.Call[client.Job](ctx, s.server, func(ctx context.Context) (*http.Response, error) {
		return call(ctx, key, bytes.NewReader(body))
	})
	if unreachable, ok := errors.AsType[*remote.Unreachable](err); ok && !unreachable.NeverConnected || errors.Is(err, context.Canceled) {
		return job, advised{err, fmt.Sprintf("The job may have started. Look with \"%s\", or call again with --idempotency-key %s.", s.commandLine("jobs", "-n", s.app), key)}
	}
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		for i, wrong := range problem.Errors {
			if place := request.Place(wrong.Field); place != "" && wrong.Field != "namespace" {
				problem.Errors[i].Field = place + ": " + wrong.Field
			}
		}
	}
	return job, err
}

// startAndFollow is all that most verbs do with their request.
func (s *session) startAndFollow(ctx context.Context, request *releasefile.Request, call startCall) error {
	job, err := s.start(ctx, request, call)
	if err == nil {
		job, err = s.followAndShow(ctx, job)
	}
	if err == nil && job.Value.Status != client.JobStatusSucceeded {
		return exitCode(exitFailed)
	}
	return err
}

// followAndShow follows a job to its end, with its command's output among the progress, and shows the verdict.
func (s *session) followAndShow(ctx context.Context, job remote.Job) (remote.Job, error) {
	var output io.WriteCloser
	if !s.json {
		output = s.log.Lines("  | ")
	}
	job, incomplete, err := s.follow(ctx, job, following{output: output})
	if err != nil {
		return job, err
	}
	if incomplete != nil {
		s.log.Say("warning: %v", incomplete)
	}
	return job, s.answer(job.JSON, func() { s.log.Verdict(job.Value, true) })
}

// following says where the news of a job go.
type following struct {
	// output, if set, gets what the job's command prints.
	output io.WriteCloser
	// sharesTerminal is as for display.Screen.Progress.
	sharesTerminal bool
	// heed, if set, is told of each state of the job.
	heed func(client.Job)
}

// follow shows a job's progress until it has finished. incomplete says why, if the output has not been written whole.
func (s *session) follow(ctx context.Context, job remote.Job, f following) (ended remote.Job, incomplete, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	id, progress := job.Value.ID, s.log.Progress(job.Value, f.sharesTerminal)
	defer progress.Close()

	var copied chan error
	ended, err = s.server.Follow(ctx, job, func(job client.Job, log client.JobLog) {
		if copied == nil && f.output != nil && hasCommand(job) {
			copied = make(chan error, 1)
			go func() { copied <- cmp.Or(s.server.Output(ctx, id, f.output), f.output.Close()) }()
		}
		if f.heed != nil {
			f.heed(job)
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
		if cause, own := errors.AsType[failed](context.Cause(ctx)); own {
			err = cause
		}
		return ended, nil, advised{err, fmt.Sprintf("The job goes on by itself.\n  To follow it: %s\n  To cancel it: %s", s.commandLine("job", id), s.commandLine("cancel", id))}
	}
	if incomplete != nil {
		incomplete = fmt.Errorf("the command's output is incomplete: %w", incomplete)
	}
	return ended, incomplete, nil
}

func hasCommand(job client.Job) bool {
	return job.Kind == "run" || slices.ContainsFunc(job.Steps, func(step client.Step) bool { return step.Name == "release_command" })
}
