package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Process is one program of a Group.
type Process struct {
	name     string
	log      string
	cmd      *exec.Cmd
	done     chan struct{}
	exit     error // set before done is closed
	expected atomic.Bool
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// LogFile is the path of the program's output.
func (p *Process) LogFile() string { return p.log }

// Kill ends the program and its process group at once, and waits for it.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// Terminate sends SIGTERM, and kills the program if it outlasts grace.
func (p *Process) Terminate(grace time.Duration) {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// Err is nil unless the program has ended without being told to. It then gives
// the exit status and the end of the log.
func (p *Process) Err() error {
	if !p.ended() || p.expected.Load() {
		return nil
	}
	if p.exit == nil {
		return fmt.Errorf("%s exited; %s", p.name, Tail(p.log))
	}
	return fmt.Errorf("%s ended: %w; %s", p.name, p.exit, Tail(p.log))
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) signal(s syscall.Signal) {
	if p.ended() {
		return
	}
	p.expected.Store(true)
	_ = syscall.Kill(-p.cmd.Process.Pid, s) // fails only if it has just ended
}

// Tail quotes the last lines of a log for an error message, which has to
// outlast the file.
func Tail(file string) string {
	const keep = 15
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Sprintf("its log cannot be read: %v", err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	return "its log ends:\n\t" + strings.Join(lines[max(0, len(lines)-keep):], "\n\t")
}
