package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newGroup(t *testing.T) *Group {
	t.Helper()
	g, err := NewGroup(filepath.Join(t.TempDir(), "group"), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := g.Close(); err != nil {
			t.Error(err)
		}
	})
	return g
}

func start(t *testing.T, g *Group, script string) *Process {
	t.Helper()
	p, err := g.Start("script", exec.Command("sh", "-c", script))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestCloseEndsMembersAndRemovesTheFolder(t *testing.T) {
	g := newGroup(t)
	p := start(t, g, "sleep 600 & wait")
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(g.dir); !errors.Is(err, fs.ErrNotExist) || !p.ended() || p.Err() != nil {
		t.Errorf("folder: %v; ended: %t; Err: %v", err, p.ended(), p.Err())
	}
	if _, err := g.Start("late", exec.Command("true")); err == nil {
		t.Error("a closed group started a program")
	}
}

func TestErrQuotesTheLogOfAMemberThatEnded(t *testing.T) {
	g := newGroup(t)
	told := start(t, g, "sleep 600")
	told.Terminate(time.Minute)
	if err := told.Err(); err != nil {
		t.Fatalf("a member that was told to end counts as a failure: %v", err)
	}
	failed := start(t, g, "echo no disk >&2; exit 3")
	<-failed.Done()
	if err := fmt.Sprint(failed.Err()); !strings.Contains(err, "exit status 3") || !strings.Contains(err, "no disk") {
		t.Errorf("Err = %s", err)
	}
}

func TestAnExistingFolderIsNotTakenOver(t *testing.T) {
	if _, err := NewGroup(t.TempDir(), nil); err == nil {
		t.Error("NewGroup took a folder that it would later remove")
	}
}
