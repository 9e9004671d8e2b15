package traffic

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

const (
	// Rate is how many requests the visitors make in a second.
	Rate = 100
	// patience is how long a visitor waits for an answer.
	patience = 10 * time.Second
)

// Tally is what the visitors have seen.
type Tally struct {
	// Answers counts those with status 200, by their body, which is the app's version.
	Answers map[string]int
	// Failed counts all other requests, and FirstFailure says what went wrong with one.
	Failed       int
	FirstFailure error
}

// Visitors make requests at a steady rate, each on a new connection, and never repeat one.
type Visitors struct {
	client  http.Client
	url     string
	leave   context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	tally Tally
}

// Visit waits until the Service at address answers, and then sends visitors to it until Stop or the test's end.
func Visit(t testing.TB, c *cluster.Cluster, address string) *Visitors {
	t.Helper()
	dial := func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, patience) // A dial outlasts the request that began it.
		defer cancel()
		conn, err := c.Dial(ctx, address)
		if tcp, ok := conn.(*net.TCPConn); ok {
			// A reset ends the node's tracking of the connection. Otherwise a later one from the same port might be sent to the same pod, even after that has gone.
			err = tcp.SetLinger(0)
		}
		return conn, err
	}
	v := &Visitors{
		client: http.Client{Timeout: patience, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}},
		url:    "http://" + address, tally: Tally{Answers: map[string]int{}},
	}
	rig.Eventually(t, "the Service answers", func() bool {
		_, err := v.ask()
		return err == nil
	})
	ctx, leave := context.WithCancel(t.Context())
	v.leave = leave
	v.running.Go(func() {
		// Each request has its own moment, so that a busy machine delays requests but leaves none out.
		for next := time.Now(); ctx.Err() == nil; next = next.Add(time.Second / Rate) {
			time.Sleep(time.Until(next))
			v.running.Go(func() { v.count(v.ask()) })
		}
	})
	t.Cleanup(v.running.Wait)
	return v
}

// Stop waits for the requests that are under way, and returns the tally.
func (v *Visitors) Stop() Tally {
	v.leave()
	v.running.Wait()
	return v.tally
}

func (v *Visitors) ask() (version string, err error) {
	response, err := v.client.Get(v.url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the answer is %s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (v *Visitors) count(version string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err == nil {
		v.tally.Answers[version]++
		return
	}
	if v.tally.Failed == 0 {
		v.tally.FirstFailure = err
	}
	v.tally.Failed++
}
