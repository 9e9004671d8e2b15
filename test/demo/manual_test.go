package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cluster"
)

// transcript returns a page's console blocks as one script, and what that must print.
// A command starts with "$ ", and goes on for as long as a single quote is open.
func transcript(page string) (script, output string) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			if command, starts := strings.CutPrefix(line, "$ "); starts {
				script += command
			} else if strings.Count(script, "'")%2 == 1 {
				script += line
			} else {
				output += line
			}
		}
	}
	return script, output
}

// tryManual runs the examples that the docs give for "make run".
func tryManual(t *testing.T, listen string) {
	jq, err := cluster.Tool(t.Context(), "jq")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"README.md", "docs/using.md"} {
		page, err := os.ReadFile(filepath.Join("../..", name))
		script, output := transcript(string(page))
		if err != nil || output == "" {
			t.Fatalf("%s has no example: %v", name, err)
		}
		cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", strings.ReplaceAll(script, "127.0.0.1:8080", listen))
		cmd.Env = append(os.Environ(), "no_proxy=127.0.0.1", "PATH="+filepath.Dir(jq)+":"+os.Getenv("PATH"))
		got, err := cmd.CombinedOutput()
		want := strings.NewReplacer("\n…\n", `\n(.*\n)*`, "…", ".*").Replace(regexp.QuoteMeta(output))
		if err != nil || !regexp.MustCompile("^"+want+"$").Match(got) {
			t.Errorf("%s shows:\n%s\nbut its commands print, with error %v:\n%s", name, output, err, got)
		}
	}
}
