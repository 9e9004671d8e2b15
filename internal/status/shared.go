package status

import (
	"context"
	"sync"
	"time"
)

// sharedReadTimeout bounds a live read that only adds evidence to an answer.
const sharedReadTimeout = 3 * time.Second

type sharedRead[Value any] struct {
	done  chan struct{}
	value Value
}

// share lets callers who ask the same within keepFor share one live read, whatever came of it. So a dashboard cannot
// flood the API server, even one that is failing. reads holds them by key. It returns the zero value if ctx ends first.
func share[Value any](ctx context.Context, reads *sync.Map, key any, keepFor time.Duration, read func(context.Context) Value) (none Value) {
	if ctx.Err() != nil {
		return none
	}
	entry, begun := reads.LoadOrStore(key, &sharedRead[Value]{done: make(chan struct{})})
	shared := entry.(*sharedRead[Value])
	if !begun {
		go func() {
			// The read goes on even if its first caller leaves.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharedReadTimeout)
			defer cancel()
			shared.value = read(ctx)
			close(shared.done)
			time.AfterFunc(keepFor, func() { reads.Delete(key) })
		}()
	}
	select {
	case <-shared.done:
		return shared.value
	case <-ctx.Done():
		return none
	}
}
