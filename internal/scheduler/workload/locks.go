package workload

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A lock is held by one job alone, or shared by any number.
const (
	alone  int64 = math.MaxInt32
	shared int64 = 1
)

// namedLocks is a lock for each name. Jobs of different process types, and runs, use the
// same env Secrets, and do not otherwise take turns. The zero value is ready to use.
type namedLocks struct {
	mu    sync.Mutex
	locks map[string]*namedLock
}

type namedLock struct {
	*semaphore.Weighted
	// users counts those who hold it or wait for it.
	users int
}

// hold calls work with a lock held, alone or shared.
func (l *namedLocks) hold(ctx context.Context, name string, how int64, work func() error) error {
	lock := l.count(name, +1)
	defer l.count(name, -1)
	if err := lock.Acquire(ctx, how); err != nil {
		return err
	}
	defer lock.Release(how)
	return work()
}

func (l *namedLocks) count(name string, users int) *namedLock {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.locks == nil {
		l.locks = map[string]*namedLock{}
	}
	if l.locks[name] == nil {
		l.locks[name] = &namedLock{Weighted: semaphore.NewWeighted(alone)}
	}
	lock := l.locks[name]
	if lock.users += users; lock.users == 0 {
		delete(l.locks, name)
	}
	return lock
}

// withSecretLocked keeps every other job from changing or removing one env Secret.
func (w Writer) withSecretLocked(ctx context.Context, name string, work func() error) error {
	return w.cluster.envLocks.hold(ctx, w.namespace+"/"+name, alone, work)
}

// whileBorrowing keeps the app's env Secrets from being removed. Between a run's reading
// a template and its pod's creation, nothing in the cluster shows that it needs one.
func (w Writer) whileBorrowing(ctx context.Context, work func() error) error {
	return w.cluster.envLocks.hold(ctx, w.namespace, shared, work)
}

// whileRemoving waits for those runs, and keeps others from beginning.
func (w Writer) whileRemoving(ctx context.Context, work func() error) error {
	return w.cluster.envLocks.hold(ctx, w.namespace, alone, work)
}
