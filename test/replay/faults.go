package replay

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/podsvc/podsvc/internal/jobs"
)

var (
	errOutage = errors.New("the API server cannot be reached")
	errKilled = errors.New("the leader was killed")
)

// Crash is the moment at which the leader is killed, and another takes over.
type Crash struct {
	// Write counts the leader's writes from 1, to the cluster and to job records alike. 0 means no crash.
	Write int
	// After lets that write land first; only its answer is lost.
	After bool
}

// faults holds what can befall a leader: an outage, and a crash.
type faults struct {
	crash Crash
	kill  context.CancelFunc

	mu     sync.Mutex
	writes int
	outage bool
	// disconnects break off the requests made so far, and with them the watches.
	disconnects []context.CancelFunc
}

func (f *faults) setOutage(outage bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outage = outage
	for _, disconnect := range f.disconnects {
		disconnect()
	}
	f.disconnects = nil
}

func (f *faults) connect(ctx context.Context) (context.Context, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.outage {
		return nil, errOutage
	}
	ctx, disconnect := context.WithCancel(ctx)
	f.disconnects = append(f.disconnects, disconnect)
	return ctx, nil
}

// write makes one of the leader's writes, unless the leader is dead or dies first.
func (f *faults) write(ctx context.Context, do func() error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f.mu.Lock()
	f.writes++
	crashes := f.writes == f.crash.Write
	f.mu.Unlock()
	if !crashes {
		return do()
	}
	if f.crash.After {
		_ = do() // The leader never hears the answer.
	}
	f.kill()
	return errKilled
}

type faultyTransport struct {
	next   http.RoundTripper
	faults *faults
}

func (t faultyTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	ctx, err := t.faults.connect(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.WithContext(ctx)
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}
	err = t.faults.write(ctx, func() (err error) {
		response, err = t.next.RoundTrip(request) //nolint:bodyclose // The caller closes it.
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

type faultyStore struct {
	*store
	faults *faults
}

func (s faultyStore) Update(ctx context.Context, record *jobs.Record) (stored *jobs.Record, err error) {
	err = s.faults.write(ctx, func() (err error) {
		stored, err = s.store.Update(ctx, record)
		return err
	})
	return stored, err
}

func (s faultyStore) PutOutput(ctx context.Context, record *jobs.Record, step string, output []byte) error {
	return s.faults.write(ctx, func() error { return s.store.PutOutput(ctx, record, step, output) })
}
