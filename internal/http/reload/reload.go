// Package reload keeps a value up to date with the files that it is read from.
package reload

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

// interval is the longest that a change can go unnoticed.
const interval = time.Second

// Value is what some files hold. It reads them again by name when it is used, and
// compares their contents, so an edit, a rename and a swapped symbolic link are
// all the same to it, and it needs no goroutine.
type Value[T any] struct {
	paths []string
	parse func(contents [][]byte) (T, error)
	log   *zap.Logger

	mu       sync.Mutex
	checked  time.Time
	contents [][]byte
	value    T
	err      error
}

// New reads the files for the first time. parse gets their contents in the order
// of paths; its errors are logged, so they must not quote the contents.
func New[T any](log *zap.Logger, parse func(contents [][]byte) (T, error), paths ...string) (*Value[T], error) {
	v := &Value[T]{paths: paths, parse: parse, log: log.With(zap.Strings("files", paths)), checked: time.Now()}
	if _, err := v.read(); err != nil {
		return nil, err
	}
	return v, nil
}

// Get returns the last good value, and an error if the files no longer give one.
func (v *Value[T]) Get() (T, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.checked) >= interval {
		changed, err := v.read()
		if err == nil && (changed || v.err != nil) {
			v.log.Info("reloaded")
		} else if err != nil && (v.err == nil || v.err.Error() != err.Error()) {
			v.log.Error("cannot reload", zap.Error(err))
		}
		v.checked, v.err = time.Now(), err
	}
	return v.value, v.err
}

func (v *Value[T]) read() (changed bool, err error) {
	contents := make([][]byte, len(v.paths))
	for i, path := range v.paths {
		if contents[i], err = os.ReadFile(path); err != nil {
			return false, err
		}
	}
	if slices.EqualFunc(contents, v.contents, bytes.Equal) {
		return false, nil
	}
	value, err := v.parse(contents)
	if err != nil {
		return false, err
	}
	v.contents, v.value = contents, value
	return true, nil
}
