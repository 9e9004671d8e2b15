package lease

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var errLapsed = errors.New("this replica's Lease has lapsed")

// fence wraps client-go's Lease lock for one term of leadership. It ends the term
// as soon as the last renewal is too old, since another replica may then lead.
// client-go would find that out only after a further renewDeadline of failures,
// and never if the process was paused and the Lease is free again.
type fence struct {
	resourcelock.Interface
	end func()
	// ended returns an error once the term is over, for whatever reason.
	ended func() error
	// renewed is when the last successful renewal was sent; nil before the first.
	renewed atomic.Pointer[time.Time]
}

// check returns an error, and ends the term, if another replica may be leading.
func (f *fence) check() error {
	if f.ended() != nil {
		return errLapsed
	}
	renewed := f.renewed.Load()
	if renewed == nil {
		return nil
	}
	// The monotonic clock stands still while the machine is suspended, so ask the wall clock too.
	if max(time.Since(*renewed), time.Since(renewed.Round(0))) < renewDeadline {
		return nil
	}
	f.end()
	return errLapsed
}

func (f *fence) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	record, raw, err := f.Interface.Get(ctx)
	if err == nil && f.renewed.Load() != nil && record.HolderIdentity != f.Identity() {
		f.end()
		return nil, nil, errLapsed
	}
	return record, raw, err
}

func (f *fence) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.renew(ctx, record, f.Interface.Create)
}

func (f *fence) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.renew(ctx, record, f.Interface.Update)
}

func (f *fence) renew(ctx context.Context, record resourcelock.LeaderElectionRecord,
	write func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	if err := f.check(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	sent := time.Now()
	if err := write(ctx, record); err != nil {
		return err
	}
	f.renewed.Store(&sent)
	return nil
}
