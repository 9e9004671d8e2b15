package httpapi

import (
	"io"
	"net"
	"net/http/httptest"
	"testing"
	"testing/synctest"
)

func TestAClosedWebSocketTakesItsCallersLastBytesButDoesNotWaitForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, caller := net.Pipe()
		conn, _, err := lingering{hijackable{httptest.NewRecorder(), func() net.Conn { return server }}}.Hijack()
		equal(t, "the hijack's error", err, nil)
		go func() { _ = conn.Close() }()
		synctest.Wait()
		_, err = io.WriteString(caller, "goodbye")
		equal(t, "the write's error", err, nil)
		_, err = caller.Read(make([]byte, 1))
		equal(t, "the read's error", err, io.EOF)
	})
}
