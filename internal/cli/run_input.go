package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

// pipedInput returns standard input if it is the command's, and otherwise nil.
func (s *session) pipedInput() io.Reader {
	noInput, _ := s.cmd.Flags().GetBool("no-input")
	envFiles, _ := s.cmd.Flags().GetStringArray("env-file")
	file, isFile := s.cmd.InOrStdin().(*os.File)
	if noInput || slices.Contains(envFiles, "-") || !isFile {
		return nil
	}
	// Some shells and runners make their pipes of sockets.
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return nil
	}
	return file
}

// sendInput sends a run its input. It calls only at the first byte or the end, since CI runners leave an empty pipe
// open, and only once the command has started, since a proxy may not wait for that.
func (s *session) sendInput(ctx context.Context, id string, input io.Reader, started <-chan struct{}) error {
	buffered := bufio.NewReader(input)
	if _, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	select {
	case <-started:
		return s.server.Input(ctx, id, buffered)
	case <-ctx.Done():
		return nil
	}
}

// feedRun sends a run its input in the background, until ctx ends. Tell heed of each state of the job. If the input
// cannot be sent, failed gets the reason, and unless podsvc ends the run itself, that is canceled: its command might wait for long.
func (s *session) feedRun(ctx context.Context, id string, input io.Reader) (heed func(client.Job), failed <-chan error) {
	started, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		err := s.sendInput(ctx, id, input, started)
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.Is(err, remote.ErrInputSpent) {
			s.log.Say("warning: sending the input: %v", err) // The verdict will say whether the command had it all.
			return
		}
		failure <- fmt.Errorf("the input could not be sent: %w", err)
		if problem, refused := errors.AsType[*client.Problem](err); refused && problem.Status == http.StatusBadGateway {
			return
		}
		_, _ = remote.Call[client.Job](ctx, s.server, func(ctx context.Context) (*http.Response, error) {
			return s.server.API.CancelJob(ctx, id, nil)
		})
	}()
	start := sync.OnceFunc(func() { close(started) })
	return func(job client.Job) {
		if job.Stage == "running" && !job.Status.Finished() {
			start()
		}
	}, failure
}
