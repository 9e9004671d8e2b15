package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// resetModes turns off what a program in the pod may have turned on, and not have lived or stayed in touch to turn off: the other
// screen, a hidden cursor, colours, special codes for the arrows and the keypad, and reports of the mouse, the focus and pasting.
// It enters the other screen before it leaves it, or the cursor of a terminal that was not on it would jump.
const resetModes = "\x1b[?1049h\x1b[?1049l\x1b[?25h\x1b[m\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l"

// terminal is the user's own, on standard input and output.
type terminal struct{ keys, screen *os.File }

func (s *session) terminal() (terminal, error) {
	keys, _ := s.stdin.(*os.File)
	screen, _ := s.stdout.(*os.File)
	if keys == nil || screen == nil || !term.IsTerminal(int(keys.Fd())) || !term.IsTerminal(int(screen.Fd())) {
		return terminal{}, errors.New("--tty needs a terminal on standard input and output; leave it out to use a pipe or a file")
	}
	return terminal{keys, screen}, nil
}

func (t terminal) size() (rows, columns int) {
	columns, rows, _ = term.GetSize(int(t.screen.Fd())) // Zeros stand for a size that is not known.
	return rows, columns
}

// makeRaw hands every key to the pod, Ctrl-C too, until restore is called or ctx ends. A second signal
// ends the process at once, so the terminal's restoring must not wait for anything after the first.
func (t terminal) makeRaw(ctx context.Context) (restore func(), err error) {
	before, err := term.MakeRaw(int(t.keys.Fd()))
	if err != nil {
		return nil, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	once := sync.OnceFunc(func() { _ = term.Restore(int(t.keys.Fd()), before) }) // A terminal that has hung up needs nothing.
	forget := context.AfterFunc(ctx, once)
	return func() { forget(); once() }, nil
}

// runConsole starts a run with a terminal, joins the user's to it, and ends with its command's exit code.
func (s *session) runConsole(ctx context.Context, t terminal, request *releasefile.Request) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGQUIT) // Go's own handler would leave the terminal raw.
	defer stop()
	request.Set("tty", true, "")
	job, err := start(ctx, s, s.podsvc.API.RunWithBody, request)
	if err != nil {
		return err
	}
	id := job.Value.ID
	if job, err = s.attendConsole(ctx, t, job); err != nil {
		return errorWithAdvice{err, "The console's pod is removed once no one has been attached for a minute.\n  To remove it now: " + s.commandLine("cancel", id)}
	}
	// The user has seen the command end, and has its exit code.
	if failure := job.Value.Error; job.Value.Status != client.JobStatusSucceeded && (failure == nil || failure.Reason != "NonZeroExit") {
		fmt.Fprintln(t.screen) // The cursor is likely behind a prompt.
		s.log.Verdict(job.Value, true)
	}
	return exitCodeOf(job.Value)
}

// attendConsole returns a console's job once it has finished.
func (s *session) attendConsole(ctx context.Context, t terminal, job jobAnswer) (jobAnswer, error) {
	if err := s.showStart(ctx, job); err != nil {
		return job, err
	}
	if err := s.attach(ctx, t, job.Value.ID); err != nil {
		return job, err
	}
	return s.poll(ctx, job, func(client.Job, client.JobLog) {})
}

// showStart shows a run's progress until its container has started, or it has finished.
func (s *session) showStart(ctx context.Context, job jobAnswer) error {
	starting, started := context.WithCancel(ctx)
	defer started()
	progress := s.log.Progress(job.Value, true)
	defer progress.Close()
	_, err := s.poll(starting, job, func(job client.Job, log client.JobLog) {
		if progress.Update(job, log); job.Stage == "running" {
			started()
		}
	})
	if starting.Err() != nil {
		return ctx.Err()
	}
	return err
}

// attach has the terminal raw only while there is a connection, so that Ctrl-C ends a wait for another.
func (s *session) attach(ctx context.Context, t terminal, id string) error {
	sayTrouble := s.podsvc.OnTrouble
	defer func() { s.podsvc.OnTrouble = sayTrouble }()
	s.podsvc.OnTrouble = func(trouble error, retryFor time.Duration) {
		fmt.Fprintln(t.screen) // The cursor is likely behind a prompt.
		sayTrouble(trouble, retryFor)
	}
	attached := false
	err := s.podsvc.Attach(ctx, id, client.Terminal{Keys: t.keys, Screen: t.screen, Size: t.size, OnAttach: func() (func(), error) {
		if attached {
			s.log.Say("attached again; what was printed meanwhile is not shown")
		}
		attached = true
		return t.makeRaw(ctx)
	}})
	if attached {
		_, _ = io.WriteString(t.screen, resetModes) // A terminal that has hung up needs nothing.
	}
	return err
}
