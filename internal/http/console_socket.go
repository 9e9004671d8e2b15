package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/coder/websocket"

	"github.com/podsvc/podsvc/internal/heartbeat"
	"github.com/podsvc/podsvc/internal/scheduler/console"
	"github.com/podsvc/podsvc/internal/status"
)

var (
	errCallerLeft = errors.New("the caller has left")
	errNoSize     = errors.New(`a text message must be a size, such as {"rows": 40, "columns": 120}`)
)

// serveConsole joins a WebSocket to a console until either or ctx ends, and closes it with
// the code that api/openapi.yaml gives for that. It returns what went wrong on podsvc's side.
func serveConsole(ctx context.Context, conn *websocket.Conn, size console.Size, join console.Join) error {
	// The end of a read's or a write's context would cut the connection, with no word on why.
	untilClosed := context.WithoutCancel(ctx)
	ctx, end := context.WithCancelCause(ctx)
	keys, typed := io.Pipe()
	sizes := make(chan console.Size, 1)
	sizes <- size

	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer end(nil)
	helpers.Go(func() { end(readTerminal(untilClosed, conn, typed, sizes)) })
	helpers.Go(func() { end(heartbeat.Keep(ctx, conn.Ping)) })
	err := join(ctx, console.Terminal{Keys: keys, Screen: screen{untilClosed, conn}, Sizes: sizes})
	_ = typed.Close()

	code, reason, fault := closingFor(err)
	_ = conn.Close(code, reason) // The caller may be gone.
	return fault
}

// closingFor returns the code and the words with which to close a console that has ended with err, and err if that is for the log.
func closingFor(err error) (code websocket.StatusCode, reason string, fault error) {
	switch {
	case err == nil:
		return websocket.StatusNormalClosure, "the command has ended", nil
	case errors.Is(err, errCallerLeft), errors.Is(err, heartbeat.ErrSilent):
		return websocket.StatusGoingAway, err.Error(), nil
	case errors.Is(err, errNoSize):
		return websocket.StatusUnsupportedData, err.Error(), nil
	case errors.Is(err, errRevoked):
		return websocket.StatusPolicyViolation, errRevoked.Error(), err
	case errors.Is(err, context.Canceled):
		return websocket.StatusServiceRestart, "podsvc is shutting down", nil
	case errors.Is(err, status.ErrRefused):
		return websocket.StatusBadGateway, "podsvc's own account may not attach to the pod, or patch it; podsvc's log has the cause", err
	default:
		return websocket.StatusTryAgainLater, "podsvc has lost touch with the pod", err
	}
}

// readTerminal passes on what is typed, and the window's latest size, until the connection ends.
func readTerminal(ctx context.Context, conn *websocket.Conn, typed io.Writer, sizes chan console.Size) error {
	for {
		kind, message, err := conn.Read(ctx)
		if err != nil {
			return errCallerLeft // The error may quote the caller, so it is not for the log.
		}
		if kind == websocket.MessageBinary {
			_, _ = typed.Write(message) // It fails only once the console is being closed.
			continue
		}
		var size console.Size
		if json.Unmarshal(message, &size) != nil || size.Rows == 0 || size.Columns == 0 {
			return errNoSize
		}
		select {
		case <-sizes:
		default:
		}
		sizes <- size
	}
}

// screen sends each write as a message. One that stalls ends with the connection, which the heartbeat sees to.
type screen struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (s screen) Write(p []byte) (int, error) {
	_ = s.conn.Write(s.ctx, websocket.MessageBinary, p) // The reading fails too, and ends the console's attach.
	return len(p), nil
}
