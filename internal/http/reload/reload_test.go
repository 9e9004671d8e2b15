package reload

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func parseNumber(contents [][]byte) (int, error) { return strconv.Atoi(string(contents[0])) }

func TestValueFollowsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "number")
		write := func(text string) func() error {
			return func() error { return os.WriteFile(path, []byte(text), 0o600) }
		}
		swapLink := func() error {
			return errors.Join(os.WriteFile(path+".data", []byte("3"), 0o600), os.Symlink(path+".data", path+".new"), os.Rename(path+".new", path))
		}
		core, logs := observer.New(zap.InfoLevel)
		if _, err := New(zap.New(core), parseNumber, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("with no file: got %v", err)
		}
		writeErr := write("1")()
		value, err := New(zap.New(core), parseNumber, path)
		if err := errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}

		for _, step := range []struct {
			name   string
			change func() error
			want   int
			err    error
			logged []string
		}{
			{"saved unchanged", write("1"), 1, nil, nil},
			{"edited", write("2"), 2, nil, []string{"reloaded"}},
			{"link swapped", swapLink, 3, nil, []string{"reloaded"}},
			{"spoiled", write("x"), 3, strconv.ErrSyntax, []string{"cannot reload"}},
			{"still spoiled", write("x"), 3, strconv.ErrSyntax, nil},
			{"removed", func() error { return os.Remove(path) }, 3, fs.ErrNotExist, []string{"cannot reload"}},
			{"put back", write("3"), 3, nil, []string{"reloaded"}},
		} {
			if err := step.change(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(interval)
			got, err := value.Get()
			var logged []string
			for _, line := range logs.TakeAll() {
				logged = append(logged, line.Message)
			}
			if got != step.want || !errors.Is(err, step.err) || !slices.Equal(logged, step.logged) {
				t.Errorf("%s: got %d, %v, log %q; want %d, %v, log %q", step.name, got, err, logged, step.want, step.err, step.logged)
			}
		}
	})
}
