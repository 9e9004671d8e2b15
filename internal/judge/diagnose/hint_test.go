package diagnose

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A hint names a request's field in parentheses. This reads the source, so that a new hint cannot be forgotten.
func TestEachHintThatNamesARequestsFieldHasOneForManifestsBesideIt(t *testing.T) {
	field, found := regexp.MustCompile(`".* \(([a-z]+[_.][a-z_.]+|tags|restricted)\).*"`), 0
	paths, _ := filepath.Glob("*.go")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(source), "\n")
		for n, line := range lines {
			if !field.MatchString(line) {
				continue
			}
			found++
			if !strings.Contains(strings.Join(lines[n:n+3], ""), "anifestHint") {
				t.Errorf("%s:%d has no ManifestHint", path, n+1)
			}
		}
	}
	if found == 0 {
		t.Error("no hint names a field")
	}
}
