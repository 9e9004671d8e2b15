package process

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const ownerRole = "podsvc-test-owner"

// The owner starts a group, says so, and panics when its input ends.
func init() {
	Role(ownerRole, func(args []string) error {
		g, err := NewGroup(args[0], nil)
		if err != nil {
			return err
		}
		if _, err := g.Start("sleeper", exec.Command("sleep", "60")); err != nil {
			return err
		}
		fmt.Println("started")
		_, err = os.Stdin.Read(make([]byte, 1))
		panic(err)
	})
}

// The folder goes only after the sleeper has, since that holds the lifeline.
func TestNothingOutlivesTheOwner(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"Ctrl-C": syscall.SIGINT, "kill": syscall.SIGKILL, "panic": 0} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "group")
			owner, err := Self(ownerRole, dir)
			check(t, err)
			owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			in, err := owner.StdinPipe()
			check(t, err)
			out, err := owner.StdoutPipe()
			check(t, err)
			check(t, owner.Start())
			_, err = bufio.NewReader(out).ReadString('\n')
			check(t, err)
			_, err = os.Stat(dir)
			check(t, err)

			check(t, syscall.Kill(-owner.Process.Pid, signal))
			check(t, in.Close())
			if owner.Wait() == nil {
				t.Fatal("the owner ended well")
			}
			for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
				if _, err := os.Stat(dir); os.IsNotExist(err) {
					return
				}
				if time.Now().After(deadline) {
					t.Fatalf("%s is still there", dir)
				}
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
