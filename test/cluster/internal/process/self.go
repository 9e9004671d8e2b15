package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// Self returns a command that runs the calling binary again, in a role that
// some package has claimed with Role.
func Self(role string, args ...string) (*exec.Cmd, error) {
	path := "/proc/self/exe" // works even after the file has been deleted
	if runtime.GOOS != "linux" {
		var err error
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{Path: path, Args: append([]string{role}, args...)}, nil
}

// Role runs main and exits if Self started this process in that role, and
// otherwise returns at once. Call it from an init function, so that the
// binary's own main or tests never start.
func Role(role string, main func(args []string) error) {
	if len(os.Args) == 0 || os.Args[0] != role {
		return
	}
	code := 0
	if err := main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	syscall.Exit(code) // os.Exit lingers for a second under the race detector
}
