package diagnose

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A hint names a request's field in parentheses. This reads the source, so that a new hint cannot be forgotten.
func TestNoHintForAnyWorkloadNamesAFieldOfPodsvcs(t *testing.T) {
	field, found := regexp.MustCompile(` \(([a-z]+[_.][a-z_.]+|tags|restricted)\)`), 0
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil || strings.HasPrefix(path, "anyworkload") || strings.HasSuffix(path, "_test.go") {
			continue
		}
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
			if kind == token.STRING && field.MatchString(text) {
				if found++; field.MatchString(HintForAnyWorkload(text)) {
					t.Errorf("%s: %s", path, HintForAnyWorkload(text))
				}
			}
		}
	}
	if found == 0 {
		t.Error("no hint names a field")
	}
}
