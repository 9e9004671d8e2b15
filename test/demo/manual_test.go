package main

import (
	"os"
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

// patternOf lets "…" stand for any text in a line and, on a line of its own, for any lines.
func patternOf(output string) string {
	return strings.NewReplacer("\n…\n", `\n(.*\n)*`, "…", ".*").Replace(regexp.QuoteMeta(output))
}

// tryManual runs the examples that the docs give for "make run".
func tryManual(t *testing.T, shown, listen string) {
	jq, err := cluster.Tool(t.Context(), "jq")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/using.md")
	script, output := transcript(string(page))
	if err != nil || output == "" {
		t.Fatalf("the manual has no example: %v", err)
	}
	got, err := shell(t, shown, "PATH="+quoted(filepath.Dir(jq))+":$PATH\n"+strings.ReplaceAll(script, "127.0.0.1:8080", listen))
	if err != nil || !regexp.MustCompile("^"+patternOf(output)+"$").MatchString(got) {
		t.Errorf("the manual shows:\n%s\nbut its commands print, with error %v:\n%s", output, err, got)
	}
}

// compareWithReadme checks the README's command and its verdict. The bars above that are drawn only on a terminal.
func compareWithReadme(t *testing.T, command, got string) {
	page, err := os.ReadFile("../../README.md")
	script, output := transcript(string(page))
	_, verdict, found := strings.Cut(output, "\n\n")
	want := strings.ReplaceAll(regexp.QuoteMeta(verdict), "…", ".*")
	if err != nil || !found || !strings.HasPrefix(command, strings.TrimSpace(script)) || !regexp.MustCompile(want+"$").MatchString(got) {
		t.Errorf("the README shows:\n%s%s\nbut %s prints:\n%s", script, output, command, got)
	}
}
