package jobs

import "slices"

// watcher follows one record. It holds only the newest version, so a slow
// reader delays nobody, and it holds that version whole, where the index keeps
// a summary.
type watcher struct {
	updates chan *Record // a nil record means that it is gone
}

// watch starts a watcher, which gets every change from now on, and returns the
// function that stops it.
func (x *index) watch(id string) (*watcher, func()) {
	w := &watcher{updates: make(chan *Record, 1)}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.watchers[id] = append(x.watchers[id], w)
	return w, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.watchers[id] = slices.DeleteFunc(x.watchers[id], func(other *watcher) bool { return other == w })
		if len(x.watchers[id]) == 0 {
			delete(x.watchers, id)
		}
	}
}

// notify needs the index's write lock, which makes it the only sender.
func (x *index) notify(id string, record *Record) {
	for _, w := range x.watchers[id] {
		select {
		case <-w.updates:
		default:
		}
		w.updates <- record
	}
}
