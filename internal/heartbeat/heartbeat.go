// Package heartbeat keeps a WebSocket alive through proxies, and finds out when its other end has gone.
package heartbeat

import (
	"context"
	"errors"
	"time"
)

const (
	// interval is well below the 30 s after which the least patient proxies cut a silent connection.
	interval = 10 * time.Second
	// mostMissed allows for an answer that is held up behind other messages.
	mostMissed = 3
)

// ErrSilent means that the other end has stopped answering.
var ErrSilent = errors.New("the connection has gone silent")

// Keep pings until ctx ends, and returns its error, or ErrSilent before that. ping must wait for the answer.
func Keep(ctx context.Context, ping func(context.Context) error) error {
	due := time.NewTicker(interval)
	defer due.Stop()
	for missed := 0; missed < mostMissed; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due.C:
		}
		pingCtx, cancel := context.WithTimeout(ctx, interval)
		if missed++; ping(pingCtx) == nil {
			missed = 0
		}
		cancel()
	}
	return ErrSilent
}
