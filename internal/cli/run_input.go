package cli

import (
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

// feedRun sends a run its input in the background, until ctx ends. Tell onUpdate of each state of the job.
// If the input cannot be sent, failed gets the reason, and the run is canceled, since its command might wait for long.
func (s *session) feedRun(ctx context.Context, id string, input io.Reader) (onUpdate func(client.Job), failed <-chan error) {
	started, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		select {
		case <-started: // A proxy may not hold a call open until the command has started.
		case <-ctx.Done():
			return
		}
		err := s.podsvc.SendInput(ctx, id, input)
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.Is(err, client.ErrInputUnconfirmed) {
			s.log.Say("warning: sending the input: %v", err) // The verdict will say whether the command had it all.
			return
		}
		failure <- fmt.Errorf("the input could not be sent: %w", err)
		if problem, refused := errors.AsType[*client.Problem](err); refused && problem.Status == http.StatusBadGateway {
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
