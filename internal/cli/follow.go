package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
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
	body, err := json.Marshal(request)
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
	job, _, err := s.follow(ctx, job, output, false)
	if err != nil {
		return job, err
	}
	return job, s.answer(job.JSON, func() { s.log.Verdict(job.Value, true) })
}

// follow shows a job's progress until it has finished. If the job has a command, its output goes to output,
// unless that is nil, and whole says whether all of it has. sharesTerminal is as for display.Screen.Progress.
func (s *session) follow(ctx context.Context, job remote.Job, output io.WriteCloser, sharesTerminal bool) (ended remote.Job, whole bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	id, progress := job.Value.ID, s.log.Progress(job.Value, sharesTerminal)
	defer progress.Close()

	var copied chan error
	ended, err = s.server.Follow(ctx, job, func(job client.Job, log client.JobLog) {
		if copied == nil && output != nil && hasCommand(job) {
			copied = make(chan error, 1)
			go func() { copied <- errors.Join(s.server.Output(ctx, id, output), output.Close()) }()
		}
		progress.Update(job, log)
	})
	if err != nil {
		stop()
	}
	var outputErr error
	if copied != nil {
		outputErr = <-copied
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return ended, false, advised{err, fmt.Sprintf("The job goes on by itself.\n  To follow it: %s\n  To cancel it: %s", s.commandLine("job", id), s.commandLine("cancel", id))}
	}
	if outputErr != nil {
		s.log.Say("warning: the command's output is incomplete: %v", outputErr)
	}
	return ended, outputErr == nil, nil
}

func hasCommand(job client.Job) bool {
	return job.Kind == "run" || slices.ContainsFunc(job.Steps, func(step client.Step) bool { return step.Name == "release_command" })
}
