package workload

import "sync"

// namedLocks is a mutex for each name. Jobs of different process types share their
// release's Secret, and do not otherwise take turns. The zero value is ready to use.
type namedLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (l *namedLocks) lock(name string) (unlock func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held[name] != nil {
		freed := l.held[name]
		l.mu.Unlock()
		<-freed
		l.mu.Lock()
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	l.held[name] = make(chan struct{})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.held[name])
		delete(l.held, name)
	}
}
