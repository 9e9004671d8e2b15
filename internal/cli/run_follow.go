package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os/signal"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/podsvc/podsvc/client"
)

// followRun sends a run its input, unless that is nil, and writes its output and its verdict.
func (s *session) followRun(ctx context.Context, job jobAnswer, input io.Reader) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	signal.Ignore(syscall.SIGPIPE) // A pipe that is closed is a failed write like any other.

	var outputForJSON bytes.Buffer
	output := runOutput{s.stdout, stop}
	if s.json {
		output.to = &outputForJSON
	}
	to := followers{output: func(string) io.WriteCloser { return output }, sharesTerminal: true}
	var inputFailed <-chan error
	if input != nil {
		to.onUpdate, inputFailed = s.feedRun(ctx, job.Value.ID, input)
	}
	job, incomplete, err := s.follow(ctx, job, to)
	if err != nil {
		return err
	}
	if incomplete == nil && !utf8.Valid(outputForJSON.Bytes()) {
		incomplete = errors.New("the command's output is not UTF-8, so JSON cannot hold it; leave out -o json")
	}

	var fields map[string]any
	if err := json.Unmarshal(job.JSON, &fields); err != nil {
		return err
	}
	fields["output"] = outputForJSON.String()
	if incomplete != nil {
		fields["output"] = nil
	}
	writeErr := s.answer(fields, func() { s.log.Verdict(job.Value, incomplete != nil || job.Value.Result.ExitCode == nil) })
	var inputErr error
	select {
	case inputErr = <-inputFailed:
	default:
	}
	if err := cmp.Or(inputErr, writeErr, incomplete); err != nil {
		return verbFailed{err}
	}
	return exitCodeOf(job.Value)
}

// exitCodeOf returns nil for a run that has succeeded, and otherwise an exitCode.
func exitCodeOf(run client.Job) error {
	switch failure := run.Error; {
	case run.Status == client.JobStatusSucceeded:
		return nil
	case failure != nil && failure.Reason == "NonZeroExit" && failure.ExitCode != nil && *failure.ExitCode > 0 && *failure.ExitCode < 256:
		return exitCode(*failure.ExitCode)
	default:
		return exitCode(exitFailed)
	}
}

// runOutput is where a run's output goes. A write that fails stops the verb, and Close leaves the writer open.
type runOutput struct {
	to   io.Writer
	stop context.CancelCauseFunc
}

func (o runOutput) Write(p []byte) (int, error) {
	n, err := o.to.Write(p)
	if err != nil {
		o.stop(verbFailed{fmt.Errorf("the command's output is incomplete: %w", err)})
	}
	return n, err
}

func (runOutput) Close() error { return nil }

// isPipeOrFile reports whether standard input is meant for the command. Some shells and runners make their pipes of sockets.
func isPipeOrFile(stdin io.Reader) bool {
	file, isFile := stdin.(fs.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0)
}

// sendInput calls podsvc only at the input's first byte or its end, since CI runners leave an empty pipe
// open, and only once the command has started, since a proxy may not wait for that.
func (s *session) sendInput(ctx context.Context, id string, input io.Reader, started <-chan struct{}) error {
	buffered := bufio.NewReader(input)
	if _, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	select {
	case <-started:
		return s.podsvc.SendInput(ctx, id, buffered)
	case <-ctx.Done():
		return nil
	}
}

// feedRun sends a run its input in the background, until ctx ends. Tell onUpdate of each state of the job.
// If the input cannot be sent, failed gets the reason, and the run is canceled, since its command might wait for long.
func (s *session) feedRun(ctx context.Context, id string, input io.Reader) (onUpdate func(client.Job), failed <-chan error) {
	started, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		err := s.sendInput(ctx, id, input, started)
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.Is(err, client.ErrInputSpent) {
			s.log.Say("warning: sending the input: %v", err) // The verdict will say whether the command had it all.
			return
		}
		failure <- fmt.Errorf("the input could not be sent: %w", err)
		if isRefusal(err, http.StatusBadGateway) {
			return // podsvc ends this run itself, with the cause.
		}
		_, _ = s.cancel(ctx, id) // The verb follows the job, and fails however that ends.
	}()
	start := sync.OnceFunc(func() { close(started) })
	return func(job client.Job) {
		if job.Stage == "running" && !job.Status.Finished() {
			start()
		}
	}, failure
}
