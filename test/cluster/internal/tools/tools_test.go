package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// makers stands in for every maker's site: all requests go to one local server.
type makers struct {
	files    map[string][]byte // by the URL that was asked for
	requests atomic.Int32
	server   *httptest.Server
}

func (m *makers) RoundTrip(r *http.Request) (*http.Response, error) {
	m.requests.Add(1)
	return m.server.Client().Get(m.server.URL + "/" + r.URL.Host + r.URL.Path)
}

// newFinder returns a Finder with an empty cache, and the one folder on its PATH.
func newFinder(t *testing.T) (*Finder, *makers, string) {
	t.Helper()
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	m := &makers{files: map[string][]byte{}}
	m.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, ok := m.files["https:/"+r.URL.Path]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(m.server.Close)
	return &Finder{Cache: t.TempDir(), Client: &http.Client{Transport: m}, Log: io.Discard}, m, bin
}

// publish releases a program whose content is its name.
func (m *makers) publish(t *testing.T, name string) release {
	t.Helper()
	p, _ := lookup(name)
	r := p.release
	m.files[r.url] = []byte(name)
	m.files[r.checksums] = fmt.Appendf(nil, "%x", sha256.Sum256([]byte(name)))
	if r.member == "" {
		return r
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	errs := []error{
		files.WriteHeader(&tar.Header{Name: "LICENSE"}),
		files.WriteHeader(&tar.Header{Name: r.member, Size: int64(len(name))}),
	}
	_, err := io.WriteString(files, name)
	if err := errors.Join(append(errs, err, files.Close(), zipped.Close())...); err != nil {
		t.Fatal(err)
	}
	m.files[r.url] = archive.Bytes()
	m.files[r.checksums] = fmt.Appendf(nil, "0000  other.zip\n%x  %s\n", sha256.Sum256(archive.Bytes()), path.Base(r.url))
	return r
}

func writeScript(t *testing.T, dir, name, script string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestPathComesFirst(t *testing.T) {
	f, _, bin := newFinder(t)
	want := writeScript(t, bin, "helm", "")
	if got, err := f.Find(t.Context(), "helm"); got != want || err != nil {
		t.Errorf("Find = %q, %v; want %q", got, err, want)
	}
	if _, err := f.Find(t.Context(), "emacs"); err == nil {
		t.Error("an unknown program was found")
	}
}

func TestAReleaseIsFetchedOnceForAllWhoWantIt(t *testing.T) {
	for _, name := range []string{"kubectl", "kubelet", "kube-apiserver", "etcd", "helm", "golangci-lint"} {
		t.Run(name, func(t *testing.T) {
			f, m, _ := newFinder(t)
			m.publish(t, name)
			var all sync.WaitGroup
			for range 3 {
				all.Go(func() {
					found, err := f.Find(t.Context(), name)
					data, _ := os.ReadFile(found)
					if _, runs := onPath(found); err != nil || string(data) != name || !runs {
						t.Errorf("Find = %q, %v; content %q; executable: %t", found, err, data, runs)
					}
				})
			}
			all.Wait()
			if n := m.requests.Load(); n != 2 {
				t.Errorf("%d requests, want one for the checksum and one for the file", n)
			}
		})
	}
}

func TestABadReleaseIsNotKept(t *testing.T) {
	for want, spoil := range map[string]func(map[string][]byte, release){
		"its checksum is": func(files map[string][]byte, r release) { files[r.url] = []byte("truncated") },
		"has no checksum": func(files map[string][]byte, r release) { files[r.checksums] = []byte("0000  other.zip\n") },
		"404":             func(files map[string][]byte, r release) { delete(files, r.checksums) },
	} {
		t.Run(want, func(t *testing.T) {
			f, m, _ := newFinder(t)
			spoil(m.files, m.publish(t, "etcd"))
			if _, err := f.Find(t.Context(), "etcd"); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("error = %v", err)
			}
			m.publish(t, "etcd")
			found, err := f.Find(t.Context(), "etcd")
			if data, _ := os.ReadFile(found); string(data) != "etcd" {
				t.Errorf("after the repair: content %q, error %v", data, err)
			}
		})
	}
}

func TestCondaIsPreferredToAReleaseAndAskedForThePin(t *testing.T) {
	for _, conda := range []string{"micromamba", "conda"} {
		t.Run(conda, func(t *testing.T) {
			f, m, bin := newFinder(t)
			writeScript(t, bin, conda, `mkdir -p "$5/bin"; echo no space left >&2; exit 1`)
			if _, err := f.Find(t.Context(), "helm"); err == nil || !strings.Contains(err.Error(), "no space left") {
				t.Fatalf("error = %v", err)
			}
			writeScript(t, bin, conda, `mkdir "$5" "$5/bin" && echo "$@" >"$5/bin/helm"`)
			found, err := f.Find(t.Context(), "helm")
			args, _ := os.ReadFile(found)
			if want := "--override-channels --channel conda-forge kubernetes-helm=" + helmVersion; !strings.Contains(string(args), want) {
				t.Errorf("arguments %q, error %v; want %q", args, err, want)
			}
			if m.requests.Load() != 0 {
				t.Error("the makers were asked too")
			}
		})
	}
}

func TestTheRuntimeNeedsDebian(t *testing.T) {
	f, _, bin := newFinder(t)
	if err := f.CheckRuntime(); err == nil || !strings.Contains(err.Error(), "Debian") {
		t.Errorf("with no apt: %v", err)
	}
	writeScript(t, bin, "apt-get", "echo no mirror >&2; exit 100")
	writeScript(t, bin, "dpkg-deb", "")
	if err := f.CheckRuntime(); err != nil {
		t.Errorf("with apt: %v", err)
	}
	if _, err := f.Runtime(t.Context()); err == nil || !strings.Contains(err.Error(), "no mirror") || f.has(debianEntry) {
		t.Errorf("with a failing apt: %v", err)
	}
}
