package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/podsvc/podsvc/internal/heartbeat"
)

const (
	// sizeInterval is how often a window's size is looked at. Not every system has a signal for a change.
	sizeInterval = 100 * time.Millisecond
	// maxTyped is the most that podsvc takes in one message.
	maxTyped = 32 << 10
)

var errConnectionLost = errors.New("the connection to the console is lost")

// Terminal is the caller's side of a console. Keys and Screen are required.
type Terminal struct {
	// Keys is what is typed. Its end does not end the console. One Read of it may outlast [Retrier.Attach].
	Keys   io.Reader
	Screen io.Writer
	// Size returns the window's size, or zeros if that is not known. It is called often.
	Size func() (rows, columns int)
	// OnAttach is called whenever a connection is made, and what it returns when that has ended. An error ends the Attach.
	OnAttach func() (onDetach func(), err error)
}

// Attach joins a terminal to a run that was started with Tty, and returns nil once its command has ended; the job then has
// the exit code. If the connection is lost it attaches again, and what was printed meanwhile is not shown.
// The client's [http.Client] must have no Timeout, which rules out a WebSocket.
func (r *Retrier) Attach(ctx context.Context, id string, terminal Terminal) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attachment{Terminal: terminal, api: r.API, id: id, typed: make(chan []byte)}
	go a.readKeys(ctx)
	err := r.repeat(ctx, a.dial, "", func(io.Reader) error { return a.serve(ctx) })
	if isRefusal(err, http.StatusConflict) {
		return nil
	}
	return err
}

// attachment is one call of Attach.
type attachment struct {
	Terminal
	api   ClientInterface
	id    string
	typed chan []byte
	// conn is the latest connection, and size the last that podsvc was told of.
	conn *websocket.Conn
	size AttachJobParams
}

func (a *attachment) readKeys(ctx context.Context) {
	for buffer := make([]byte, maxTyped); ; {
		n, err := a.Keys.Read(buffer)
		if n > 0 {
			select {
			case a.typed <- bytes.Clone(buffer[:n]):
			case <-ctx.Done():
			}
		}
		if err != nil || ctx.Err() != nil {
			return
		}
	}
}

// currentSize returns the window's size, or else the last that is known.
func (a *attachment) currentSize() AttachJobParams {
	if a.Size != nil {
		if rows, columns := a.Size(); rows > 0 && columns > 0 {
			return AttachJobParams{Rows: rows, Columns: columns}
		}
	}
	return a.size
}

// dial makes one attempt to connect. It returns podsvc's answer, whose body is empty if that has worked.
func (a *attachment) dial(ctx context.Context) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, longestSilence)
	defer cancel()
	a.size = a.currentSize()
	// The handshake goes through the generated client, which has the address, the trust and the token.
	var sendErr error
	through := roundTripper(func(handshake *http.Request) (response *http.Response, _ error) {
		response, sendErr = a.api.AttachJob(ctx, a.id, &a.size, func(_ context.Context, request *http.Request) error {
			maps.Copy(request.Header, handshake.Header)
			return nil
		})
		return response, sendErr
	})
	keepRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	conn, response, err := websocket.Dial(ctx, "ws://podsvc", &websocket.DialOptions{HTTPClient: &http.Client{Transport: through, CheckRedirect: keepRedirect}})
	switch {
	case err == nil:
		conn.SetReadLimit(-1)
		a.conn, response.Body = conn, http.NoBody
	case response == nil:
		return nil, cmp.Or(sendErr, err)
	case response.StatusCode < http.StatusMultipleChoices:
		return nil, fmt.Errorf("%w: %w", errNotPodsvc, err)
	}
	return response, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	return send(request)
}

// serve uses the latest connection until it ends.
func (a *attachment) serve(ctx context.Context) error {
	defer func() { _ = a.conn.CloseNow() }()
	if a.OnAttach != nil {
		onDetach, err := a.OnAttach()
		if err != nil {
			return permanent{err}
		}
		defer onDetach()
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	helpers.Go(func() { a.send(ctx) })
	helpers.Go(func() { end(heartbeat.Keep(ctx, a.conn.Ping)) })
	for {
		_, printed, err := a.conn.Read(ctx)
		if err != nil {
			return troubleOf(cmp.Or(context.Cause(ctx), err))
		}
		if _, err := a.Screen.Write(printed); err != nil {
			return permanent{err}
		}
	}
}

// send passes on what is typed and each new size, until ctx ends. After a write that fails, the reading finds out why.
func (a *attachment) send(ctx context.Context) {
	look := time.NewTicker(sizeInterval)
	defer look.Stop()
	for err := error(nil); err == nil; {
		select {
		case <-ctx.Done():
			return
		case keys := <-a.typed:
			err = a.conn.Write(ctx, websocket.MessageBinary, keys)
		case <-look.C:
			if size := a.currentSize(); size != a.size {
				a.size = size
				err = a.conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"rows": %d, "columns": %d}`, size.Rows, size.Columns))
			}
		}
	}
}

// troubleOf says what the end of a connection means, by the table in api/openapi.yaml. It is nil if the command has ended.
func troubleOf(err error) error {
	closed, hasCode := errors.AsType[websocket.CloseError](err)
	switch {
	case !hasCode:
		return errConnectionLost
	case closed.Code == websocket.StatusNormalClosure:
		return nil
	case closed.Code == websocket.StatusBadGateway:
		return permanent{&Problem{Status: http.StatusBadGateway, Detail: closed.Reason}}
	default:
		return errors.New(cmp.Or(closed.Reason, errConnectionLost.Error()))
	}
}
