package httpapi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/scheduler/console"
	"github.com/podsvc/podsvc/internal/status"
)

// fakeConsole is open to any job.
type fakeConsole console.Join

func (join fakeConsole) Open(context.Context, string) (console.Join, error) {
	return console.Join(join), nil
}

// echo is a command that prints each size and each line, and ends at the line "exit".
func echo(ctx context.Context, terminal console.Terminal) error {
	lines := make(chan string, 10)
	go func() {
		for typed := bufio.NewScanner(terminal.Keys); typed.Scan(); {
			lines <- typed.Text()
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case size := <-terminal.Sizes:
			fmt.Fprint(terminal.Screen, size)
		case line := <-lines:
			if fmt.Fprint(terminal.Screen, line); line == "exit" {
				return nil
			}
		}
	}
}

func handshake(more ...string) []string {
	return append(more, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")
}

// hijackable is a recorder that can become a WebSocket.
type hijackable struct {
	*httptest.ResponseRecorder
	connect func() net.Conn
}

func (h hijackable) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn := h.connect()
	return conn, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), nil
}

// hangUp returns a connection whose caller has left.
func hangUp() net.Conn {
	conn, caller := net.Pipe()
	_ = caller.Close()
	return conn
}

// network carries requests and WebSockets to a handler in memory.
type network struct {
	handler http.Handler
	// outages counts the times that all open connections have gone silent.
	outages atomic.Int32
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder, answered := httptest.NewRecorder(), make(chan *http.Response, 2)
	go func() {
		n.handler.ServeHTTP(hijackable{recorder, func() net.Conn {
			response, before := recorder.Result(), n.outages.Load()
			caller, fromCaller := net.Pipe()
			server, fromServer := net.Pipe()
			carry := func(to, from net.Conn) {
				for buffer := make([]byte, 1<<16); ; {
					size, err := from.Read(buffer)
					if n.outages.Load() == before {
						if _, _ = to.Write(buffer[:size]); err != nil {
							_ = to.Close()
						}
					}
					if err != nil {
						return
					}
				}
			}
			go carry(fromCaller, fromServer)
			go carry(fromServer, fromCaller)
			response.Body = caller
			answered <- response
			return server
		}}, r.Clone(context.WithoutCancel(r.Context())))
		if recorder.Code != http.StatusSwitchingProtocols {
			answered <- recorder.Result()
		}
	}()
	return <-answered, nil
}

// sitting is the Go client, attached to alice's console.
type sitting struct {
	*fixture
	network network
	alice   revocableAuth
	keys    *io.PipeWriter
	rows    atomic.Int32
	ended   chan error

	mu     sync.Mutex
	screen bytes.Buffer
}

func sitDown(t *testing.T, join console.Join) *sitting {
	s := &sitting{alice: revocableAuth{denies: true}, ended: make(chan error, 1)}
	s.fixture = newFixture(t, func(cfg *Config) { cfg.Auth, cfg.Consoles, cfg.MaxStreams = &s.alice, fakeConsole(join), 2 })
	s.jobs.job.Kind, s.jobs.job.CreatedBy, s.jobs.job.Rights, s.network.handler = "run", "alice", []string{"create pods"}, s.handler
	api, _ := client.NewClient("http://podsvc", client.WithHTTPClient(&http.Client{Transport: &s.network}))
	terminal := client.Terminal{Screen: s, Size: func() (int, int) { return int(s.rows.Load()), 100 }}
	terminal.Keys, s.keys = io.Pipe()
	t.Cleanup(func() { _ = s.keys.Close() })
	go func() {
		s.ended <- (&client.Retrier{API: api, RetryFor: time.Minute}).Attach(t.Context(), jobID, terminal)
	}()
	synctest.Wait()
	return s
}

func (s *sitting) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Write(p)
}

// sees checks all that is shown, after a while.
func (s *sitting) sees(after time.Duration, want string) {
	s.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	equal(s.t, "the screen", s.screen.String(), want)
}

func (s *sitting) isRefused(status int) {
	s.t.Helper()
	err := <-s.ended
	if problem, refused := errors.AsType[*client.Problem](err); !refused || problem.Status != status {
		s.t.Errorf("want %d, got %v", status, err)
	}
}

func TestAConsolePassesKeysAndSizesAndLogsNeither(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sitDown(t, echo)
		s.sees(time.Hour, "{24 80}")
		audit := s.logs.FilterMessage("audit").All()[0].ContextMap()
		equal(t, "the audit", fmt.Sprint(audit["caller"], " ", audit["action"], " ", audit["outcome"], " ", audit["job_id"]), "alice attach accepted "+jobID)
		s.rows.Store(30)
		s.sees(time.Second, "{24 80}{30 100}")
		fmt.Fprint(s.keys, "secret\nexit\n")
		equal(t, "the end", <-s.ended, nil)
		s.sees(time.Minute, "{24 80}{30 100}secretexit")
		equal(t, "audit lines", s.logs.FilterMessage("audit").Len(), 1)
		equal(t, "the log has what was typed", strings.Contains(fmt.Sprint(s.logs.All()), "secret"), false)
	})
}

func TestBothEndsGiveUpASilentConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sitDown(t, echo)
		s.network.outages.Add(1)
		s.sees(time.Minute, "{24 80}{24 80}")
		equal(t, "attaches that have ended", s.logs.FilterMessage("request").Len(), 1)
		fmt.Fprint(s.keys, "exit\n")
		equal(t, "the end", <-s.ended, nil)
	})
}

func TestAConsoleEndsWithTheRightsThatItsRunTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sitDown(t, echo)
		s.alice.revoked.Store(true)
		s.sees(recheckInterval+time.Second, "{24 80}")
		equal(t, "attaches that have ended", len(s.ended), 1)
		s.isRefused(http.StatusForbidden)
	})
}

func TestTheClientDoesNotInsistIfPodsvcMayNotAttach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sitDown(t, func(context.Context, console.Terminal) error { return status.ErrRefused })
		s.isRefused(http.StatusBadGateway)
		equal(t, "attaches", s.logs.FilterMessage("audit").Len(), 1)
	})
}

func TestAConsoleSaysWhyItIsClosed(t *testing.T) {
	for want, act := range map[websocket.StatusCode]func(*fixture, *websocket.Conn) error{
		websocket.StatusServiceRestart: func(f *fixture, _ *websocket.Conn) error { f.drain(); return nil },
		websocket.StatusUnsupportedData: func(f *fixture, conn *websocket.Conn) error {
			return conn.Write(f.t.Context(), websocket.MessageText, []byte(`{"rows": 0, "columns": 80}`))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, func(cfg *Config) { cfg.MaxStreams = 1 })
			f.jobs.job.Kind, f.jobs.job.CreatedBy = "run", "anonymous"
			options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &network{handler: f.handler}}}
			conn, _, err := websocket.Dial(t.Context(), "ws://podsvc"+jobPath+"/attach", options) //nolint:bodyclose // Dial has taken the body.
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.CloseNow() }()
			f.get(jobPath+"/attach", handshake()...).problem(http.StatusTooManyRequests)
			for err = act(f, conn); err == nil; {
				_, _, err = conn.Read(t.Context())
			}
			equal(t, "the close code", websocket.CloseStatus(err), want)
		})
	}
}

func TestAnAttachIsRefused(t *testing.T) {
	f, _ := newGuarded(t, "list pods", "create pods")
	const attach = jobPath + "/attach"
	f.jobs.job.CreatedBy, f.jobs.job.Rights = "alice", []string{"create pods"}
	contains(t, f.get(attach, handshake()...).problem(http.StatusNotFound).Detail, "no console")
	f.jobs.job.Kind = "run"
	f.get(attach, handshake("Origin", "https://example.com")...).status(http.StatusSwitchingProtocols)
	for _, origin := range []string{"https://other.example", "http://example.com:81", "null"} {
		contains(t, f.get(attach, handshake("Origin", origin)...).problem(http.StatusForbidden).Detail, "another origin")
	}
	contains(t, f.get(attach).problem(http.StatusUpgradeRequired).Detail, "proxy")
	f.get(attach+"?rows=65536&columns=-1", handshake()...).invalid("rows", "columns")
	f.jobs.job.CreatedBy = "bob"
	contains(t, f.get(attach, handshake()...).problem(http.StatusForbidden).Detail, "only the caller who has started")
}
