package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
)

// Podsvc is one podsvc process. Those with the same state namespace are replicas.
type Podsvc struct {
	// Client checks every answer against the OpenAPI document.
	Client *client.ClientWithResponses
	URL    string
	State  string
	// Process is the present one; Restart replaces it.
	Process *cluster.Process
	// PID is its process id.
	PID int

	rig    *Rig
	binary string
	flags  []string
}

// Name returns a name that no other test has.
func Name(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// FreeAddress returns a loopback address at which nothing listens.
func FreeAddress() (string, error) {
	free, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// Launch starts podsvc and waits until it is ready. flags may name
// another kubeconfig than the cluster's, or another --auth than none.
func (r *Rig) Launch(state string, flags ...string) (*Podsvc, error) {
	return r.launch(r.Binary, state, flags)
}

func (r *Rig) launch(binary, state string, flags []string) (*Podsvc, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	p := &Podsvc{URL: "http://" + address, State: state, rig: r, binary: binary}
	p.flags = slices.Concat([]string{"serve", "--listen", address, "--state-namespace", state}, flags)
	for name, usual := range map[string]string{"--auth": "none", "--kubeconfig": r.Kubeconfig} {
		if !slices.ContainsFunc(flags, func(flag string) bool { return flag == name || strings.HasPrefix(flag, name+"=") }) {
			p.flags = append(p.flags, name, usual)
		}
	}
	if r.once.Do(func() { r.contract, r.contractErr = newContract() }); r.contractErr != nil {
		return nil, r.contractErr
	}
	var doer client.HttpRequestDoer = r.contract
	if strings.Contains(filepath.Base(binary), lastRelease) {
		doer = http.DefaultClient // Its answers may lack fields that the contract has gained since.
	}
	if p.Client, err = client.NewClientWithResponses(p.URL, client.WithHTTPClient(doer)); err != nil {
		return nil, err
	}
	return p, p.Restart()
}

// Serve is Launch for one test, which fails if podsvc ends by itself.
func (r *Rig) Serve(t testing.TB, state string, flags ...string) *Podsvc {
	t.Helper()
	return r.ServeBinary(t, r.Binary, state, flags...)
}

// ServeBinary is Serve for another build of podsvc.
func (r *Rig) ServeBinary(t testing.TB, binary, state string, flags ...string) *Podsvc {
	t.Helper()
	p := Must(r.launch(binary, state, flags))(t)
	t.Cleanup(func() {
		if err := p.Process.Err(); err != nil {
			t.Error(err)
		}
		p.Process.Kill()
		if t.Failed() {
			log := p.Log()
			t.Logf("the end of podsvc's log:\n%s", log[max(len(log)-4000, 0):])
		}
	})
	return p
}

// Restart kills the process, if there is one, and starts it again at the same address.
func (p *Podsvc) Restart() (err error) {
	if p.Process != nil {
		p.Process.Kill()
	}
	cmd := exec.CommandContext(context.Background(), p.binary, p.flags...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "PODSVC_") })
	cmd.Env = append(cmd.Env, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	if p.Process, err = p.rig.Run("podsvc-"+p.URL[strings.LastIndex(p.URL, ":")+1:], cmd); err != nil {
		return err
	}
	p.PID = cmd.Process.Pid
	ready := poll(func() bool {
		status, _, _ := p.Fetch(context.Background(), "/readyz")
		return status == http.StatusOK || p.Process.Err() != nil
	})
	if !ready {
		return errors.New("podsvc did not become ready:\n" + p.Log())
	}
	return p.Process.Err()
}

// Log returns what the process has logged.
func (p *Podsvc) Log() string {
	log, _ := os.ReadFile(p.Process.LogFile())
	return string(log)
}

// Fetch gets a path, with no check against the OpenAPI document.
func (p *Podsvc) Fetch(ctx context.Context, path string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+path, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	return response.StatusCode, string(read), err
}

// Metric adds up the series of a name whose lines contain all the parts, such as `kind="run"`.
func (p *Podsvc) Metric(name string, parts ...string) (float64, error) {
	_, page, err := p.Fetch(context.Background(), "/metrics")
	if err != nil {
		return 0, err
	}
	var sum float64
	var found bool
	for line := range strings.Lines(page) {
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") {
			continue
		}
		found = true
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			sum += value
		}
	}
	if !found {
		return 0, fmt.Errorf("there is no metric %s", name)
	}
	return sum, nil
}

// Leads reports whether the process runs the jobs.
func (p *Podsvc) Leads() bool {
	leading, _ := p.Metric("podsvc_leader")
	return leading == 1
}
