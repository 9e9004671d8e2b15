// Package process runs programs that cannot outlive the calling process, and
// removes their files and cgroups however that process ends.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// Group is a set of programs that share a folder. It is safe for concurrent use.
type Group struct {
	dir        string
	janitor    *exec.Cmd
	complaints bytes.Buffer // the janitor's standard error
	// lifeline is the write end of the janitor's standard input. Every member
	// holds a copy, so it closes once the caller and all members are gone.
	lifeline *os.File

	mu      sync.Mutex
	members []*Process
	closed  bool
}

// NewGroup creates dir, which must not exist. The folder and the cgroups, which
// need not exist yet, are removed by Close or when the calling process dies.
func NewGroup(dir string, cgroups []string) (*Group, error) {
	if _, err := os.Lstat(dir); err == nil {
		return nil, fmt.Errorf("%s exists already", dir)
	}
	janitor, err := Self(janitorRole, append([]string{dir}, cgroups...)...)
	if err != nil {
		return nil, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	g := &Group{dir: dir, janitor: janitor, lifeline: write}
	janitor.Stdin, janitor.Stderr = read, &g.complaints
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := janitor.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the janitor: %w", err), write.Close())
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Start runs cmd in the group's folder, with its output appended to name.log
// there. It has a session of its own, so a terminal's Ctrl-C does not reach it.
func (g *Group) Start(name string, cmd *exec.Cmd) (*Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, fmt.Errorf("cannot start %s: the cluster has been stopped", name)
	}
	p := &Process{name: name, log: filepath.Join(g.dir, name+".log"), cmd: cmd, done: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = g.dir, log, log
	cmd.ExtraFiles = append(cmd.ExtraFiles, g.lifeline)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	dieWithParent(cmd.SysProcAttr)

	started := make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.exit = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	g.members = append(g.members, p)
	return p, nil
}

// Close kills the members, newest first, and returns once the folder and the
// cgroups are gone. Later calls do nothing.
func (g *Group) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil
	}
	g.closed = true
	for _, p := range slices.Backward(g.members) {
		// A frozen container would hold up the death of its node, so do not
		// wait here: the janitor thaws it.
		p.signal(syscall.SIGKILL)
	}
	err := errors.Join(g.lifeline.Close(), g.janitor.Wait())
	if err != nil {
		return fmt.Errorf("cleaning up %s: %w: %s", g.dir, err, bytes.TrimSpace(g.complaints.Bytes()))
	}
	for _, p := range g.members {
		<-p.done
	}
	return nil
}
