package release

import (
	"sync"

	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// signal is a channel that any number of causes may close.
type signal struct {
	given <-chan struct{}
	give  func()
}

func newSignal() signal {
	given := make(chan struct{})
	return signal{given, sync.OnceFunc(func() { close(given) })}
}

// follow gives the signal when cause is closed, until stop is called.
func (s signal) follow(cause <-chan struct{}) (stop func()) {
	if task.IsClosed(cause) {
		s.give()
	}
	return whenClosed(cause, s.give)
}

// whenClosed calls do in the background once cause is closed, unless stop is called first.
func whenClosed(cause <-chan struct{}, do func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		select {
		case <-cause:
			do()
		case <-stopped:
		}
	}()
	return func() { close(stopped) }
}
