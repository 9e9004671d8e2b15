package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/podsvc/podsvc/client"
)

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
