//go:build clients

package clients

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

var (
	lab    *rig.Rig
	shared *rig.Podsvc
	// plainBinary has no race detector, which makes each start take a second.
	plainBinary string
)

func TestMain(m *testing.M) {
	// Under nohup, podsvc would ignore the hangups that tests send it. A signal that is caught is not inherited as ignored.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	rig.Main(m, cluster.Auto, 6, func(r *rig.Rig) (err error) {
		lab = r
		if plainBinary, err = r.Build(context.Background()); err != nil {
			return err
		}
		shared, err = r.Launch(rig.Name("state"))
		return err
	})
}

func realApp(t *testing.T) *rig.App {
	t.Helper()
	lab.RequireRealNode(t)
	t.Parallel()
	return shared.NewApp(t)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// transcript is what a process has written so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *transcript) await(t testing.TB, part string) {
	t.Helper()
	rig.Eventually(t, "the output has "+part, func() bool { return strings.Contains(o.String(), part) })
}

// call is one call of a program.
type call struct {
	*exec.Cmd
	t        testing.TB
	out, log transcript
}

func newCall(t testing.TB, program string, args ...string) *call {
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.WaitLimit)
	t.Cleanup(cancel)
	c := &call{Cmd: exec.CommandContext(ctx, program, args...), t: t}
	c.Stdout, c.Stderr = &c.out, &c.log
	c.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "PODSVC_") || strings.HasPrefix(pair, "NO_COLOR=")
	})
	c.Env = append(c.Env, "KUBECONFIG="+lab.Kubeconfig, "no_proxy=127.0.0.1")
	return c
}

// verb prepares a call of the command line about an app.
func verb(app *rig.App, name string, args ...string) *call {
	c := newCall(app.T, plainBinary, append([]string{name, "-n", app.Name}, args...)...)
	c.Env = append(c.Env, "PODSVC_SERVER="+app.URL)
	return c
}

func (c *call) reading(input string) *call {
	c.Stdin = strings.NewReader(input)
	return c
}

func (c *call) started() *call {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// code waits for the exit code.
func (c *call) code() int {
	c.t.Helper()
	if c.Process == nil {
		c.started()
	}
	_ = c.Wait() // The code says it all.
	return c.ProcessState.ExitCode()
}

// exits fails the test unless the call ends with the code, having written all the parts.
func (c *call) exits(code int, parts ...string) *call {
	c.t.Helper()
	if got := c.code(); got != code {
		c.t.Fatalf("%q: want exit code %d, got %d:\n%s\n%s", c.Args[1:], code, got, &c.out, &c.log)
	}
	contains(c.t, c.out.String()+c.log.String(), parts...)
	return c
}
