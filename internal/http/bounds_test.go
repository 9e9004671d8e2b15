package httpapi

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipeListener accepts connections made in memory, whose deadlines follow synctest's clock.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

// send writes text to a new connection to the fixture's server, which serves no other.
func (f *fixture) send(text string) net.Conn {
	listener := make(pipeListener, 1)
	near, far := net.Pipe()
	listener <- far
	go func() { _ = f.server.Serve(listener) }()
	go func() { _, _ = io.WriteString(near, text) }()
	f.t.Cleanup(func() { _ = f.server.Close() })
	return near
}

func TestConnectionsAreBounded(t *testing.T) {
	const health = "GET /healthz HTTP/1.1\r\nHost: podsvc\r\n"
	post := func(query string, length int) string {
		return fmt.Sprintf("POST %s/deploy%s HTTP/1.1\r\nHost: podsvc\r\nConnection: close\r\nContent-Length: %d\r\n\r\n", shop, query, length)
	}
	for _, tt := range []struct {
		name, sent string
		// deaf is how long the client waits before it reads.
		deaf   time.Duration
		status string
		closed time.Duration
	}{
		{"silent", "", 0, "", headerTimeout},
		{"unfinished header", health, 0, "", headerTimeout},
		{"unfinished body", post("", 100) + "{", 0, "408", readTimeout},
		{"large header, then idle", health + "X: " + strings.Repeat("a", 31<<10) + "\r\n\r\n", 0, "200", idleTimeout},
		{"too large a header", health + "X: " + strings.Repeat("a", 40<<10) + "\r\n\r\n", 0, "431", 0},
		{"stalled reader", health + "\r\n", stallTimeout + time.Second, "", stallTimeout + time.Second},
		{"held past every limit", post("?wait=300", len(release)) + release, 0, "202", 300 * time.Second},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, conn := time.Now(), newFixture(t).send(tt.sent)
				time.Sleep(tt.deaf)
				_ = conn.SetReadDeadline(began.Add(time.Hour))
				got, _ := io.ReadAll(conn)
				status, _, _ := strings.Cut(strings.TrimPrefix(string(got), "HTTP/1.1 "), " ")
				equal(t, "status", status, tt.status)
				// net/http lingers for half a second over a request that it has not read whole.
				equal(t, "closed after", time.Since(began).Truncate(time.Second), tt.closed)
			})
		})
	}
}
