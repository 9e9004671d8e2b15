package check

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/inventory"
)

const (
	// After so much silence of the watches, the API server is asked whether it is there. It has pulseTimeout to answer.
	pulseAfter   = 5 * time.Second
	pulseTimeout = 5 * time.Second
)

// feelPulse returns an error once the API server has been away for too long, or is at the wait's own deadline.
// By how its calls go, the link also notices an outage in which the watches stay open and silent.
func (w *wait) feelPulse(ctx context.Context, objects *inventory.Inventory) error {
	for answeredAt := time.Now(); ; {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
		if heardAt := objects.HeardAt(); heardAt.After(answeredAt) {
			answeredAt = heardAt
		}
		if time.Since(answeredAt) < pulseAfter {
			continue
		}
		err := objects.Reach(ctx, pulseTimeout)
		isOverdue := !w.time.Deadline.IsZero() && time.Now().After(w.time.Deadline) && !w.isWatching()
		if err == nil {
			answeredAt = time.Now()
		} else if isOverdue || time.Since(answeredAt) >= inventory.OutageLimit {
			return readError(ctx, "", err)
		}
	}
}
