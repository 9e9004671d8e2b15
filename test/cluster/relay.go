package cluster

import (
	"context"
	"io"
	"net"
	"sync"
)

// relay joins each connection of a listener to a new one, which is how traffic
// crosses between the host's network and the node's.
type relay struct {
	listener net.Listener
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func newRelay(listener net.Listener, dial func() (net.Conn, error)) *relay {
	ctx, cancel := context.WithCancel(context.Background())
	r := &relay{listener: listener, cancel: cancel}
	r.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() {
				defer client.Close()
				if server, err := dial(); err == nil {
					defer server.Close()
					r.join(ctx, client, server)
				}
			})
		}
	})
	return r
}

// join copies both ways until either side ends. All that crosses is TLS, which
// has no use for a half-closed connection.
func (r *relay) join(ctx context.Context, a, b net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		r.running.Go(func() {
			_, _ = io.Copy(way[0], way[1]) // the peers see a broken connection for themselves
			cancel()
		})
	}
	<-ctx.Done()
}

// Close ends all connections and waits for their goroutines.
func (r *relay) Close() error {
	err := r.listener.Close()
	r.cancel()
	r.running.Wait()
	return err
}
