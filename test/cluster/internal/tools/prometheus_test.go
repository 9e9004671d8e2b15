package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPrometheusComesFromDebianHoweverItIsPackaged(t *testing.T) {
	// A stand-in package is a list of its programs.
	for layout, download := range map[string]string{
		"one package":  `[ "$5" = prometheus ] && echo prometheus promtool >"$5.deb"`,
		"two packages": `echo "$5" >"$5.deb"`,
	} {
		t.Run(layout, func(t *testing.T) {
			f, _, bin := newFinder(t)
			apt := writeScript(t, bin, "apt-get", `[ "$4" = update ] || { `+download+`; }`)
			writeScript(t, bin, "dpkg-deb", `for p in $(cat "$2"); do install -D /dev/null "$3/usr/bin/$p"; done`)
			find := func(when string) {
				for _, name := range []string{"promtool", "prometheus"} {
					if got, err := f.Find(t.Context(), name); err != nil || !strings.HasPrefix(got, f.Cache) || filepath.Base(got) != name {
						t.Errorf("%s: Find(%s) = %q, %v", when, name, got, err)
					}
				}
			}
			find("at first")
			if err := os.Remove(apt); err != nil {
				t.Fatal(err)
			}
			find("from the cache")
		})
	}
}

func TestWithoutDebianTheUserIsToldToInstallPrometheus(t *testing.T) {
	f, _, bin := newFinder(t)
	refused := func(cause string) {
		t.Helper()
		_, err := f.Find(t.Context(), "promtool")
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "install Prometheus") {
			t.Errorf("error = %v; want %q and what to do", err, cause)
		}
	}
	refused("without apt-get")
	writeScript(t, bin, "apt-get", "echo no mirror >&2; exit 100")
	writeScript(t, bin, "dpkg-deb", "")
	refused("no mirror")
	writeScript(t, bin, "apt-get", "")
	refused("nor in Debian's package")
}
