// Package lease chooses the one replica that runs the jobs.
package lease

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/podsvc/podsvc/internal/kube"
)

const (
	// Name is the Lease's name in the state namespace.
	Name = "podsvc"

	// duration is how long the others wait after the last renewal they saw.
	duration = 15 * time.Second
	// renewDeadline is how long a leader acts after its last renewal. The rest of
	// duration is the margin for writes that are under way.
	renewDeadline = 10 * time.Second
	// retryPeriod is the time between renewals. A candidate reads the Lease every 1 to
	// 2.2 periods, so it may see both the last renewal and the expiry that much late.
	// With duration, a takeover still takes under 20 s.
	retryPeriod = time.Second
	// callTimeout lets a renewal that hangs be tried again within renewDeadline.
	callTimeout = 4 * time.Second
)

// Candidate is one replica's part in the election. Every field is required.
type Candidate struct {
	Client    kubernetes.Interface
	Namespace string
	// Identity must differ between replicas. A process that restarts with the same
	// one leads again at once.
	Identity string
	Notes    Notes
	// OnNamespaceGone is called each time that the Lease cannot be created for lack of its namespace.
	OnNamespaceGone func()
	Log             *zap.Logger
}

// Campaign calls lead for each term that this replica wins, until ctx ends, and
// then gives the Lease up. lead's context ends with the term, and refuses writes
// to the API server once the last renewal is too old. lead must not return
// before it has stopped acting.
func (c Candidate) Campaign(ctx context.Context, lead func(context.Context)) error {
	for ctx.Err() == nil {
		if err := c.term(ctx, lead); err != nil {
			return err
		}
	}
	c.giveUp(context.WithoutCancel(ctx))
	return nil
}

func (c Candidate) term(ctx context.Context, lead func(context.Context)) error {
	ctx, end := context.WithCancel(ctx)
	defer end()

	lock := &fence{Interface: c.lock(), ended: ctx.Err, end: end}
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, Name: Name, LeaseDuration: duration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { won <- ctx },
			OnStoppedLeading: end,
		},
	})
	if err != nil {
		return err
	}
	var election sync.WaitGroup
	election.Go(func() { elector.Run(ctx) })

	select {
	case leading := <-won:
		c.Log.Info("leading", zap.String("identity", c.Identity))
		lead(kube.WithFence(leading, lock.check))
		c.Log.Info("no longer leading")
	case <-ctx.Done():
	}
	end()
	election.Wait()
	return nil
}

// giveUp spares the next leader the wait for the Lease to run out. client-go's
// own ReleaseOnCancel would do so before the jobs have stopped.
func (c Candidate) giveUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	lock := c.lock()
	var err error
	// A renewal that was cut off may still land, and make the first try conflict.
	for range 3 {
		var record *resourcelock.LeaderElectionRecord
		record, _, err = lock.Get(ctx)
		if apierrors.IsNotFound(err) || err == nil && record.HolderIdentity != c.Identity {
			return
		}
		if err != nil {
			break
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		if err = lock.Update(ctx, *record); err == nil {
			return
		}
	}
	c.Log.Warn("cannot release the Lease; another replica will lead when it runs out", zap.Error(err))
}

func (c Candidate) lock() resourcelock.Interface {
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: c.Namespace, Name: Name},
		Client:     notingLeases{c.Client.CoordinationV1().Leases(c.Namespace), c},
		LockConfig: resourcelock.ResourceLockConfig{Identity: c.Identity},
	}
}
