package httpapi

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"time"
)

// lingering is an answer whose connection, once it is hijacked, lets the caller hang up first.
// kubectl port-forward may drop its whole tunnel if the caller's last bytes meet a connection that is closed.
type lingering struct{ http.ResponseWriter }

// Hijack implements http.Hijacker.
func (w lingering) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	return lingeringConn{conn}, buffers, nil
}

type lingeringConn struct{ net.Conn }

func (c lingeringConn) Close() error {
	// However the reading ends, the caller has had its chance.
	_ = c.SetDeadline(time.Now().Add(lastReadGrace))
	_, _ = io.Copy(io.Discard, c.Conn)
	return c.Conn.Close()
}
