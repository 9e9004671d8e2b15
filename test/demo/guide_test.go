//go:build clients

package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// prompt is that of busybox's shell, behind which the guide shows what is typed into a console.
const prompt = "/ # "

func TestTheGuidesCommandsGiveItsAnswers(t *testing.T) {
	page, err := os.ReadFile("../../docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?m)^\\$ (.*\n)((?:(?:[^$`\n].*)?\n)*)").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the guide has no example")
	}
	duringTheDemo(t, func(shown, _ string) {
		t.Run("in order", func(t *testing.T) {
			requireOwnRealNode(t, shown)
			var exports string
			for _, example := range examples {
				if command, answer := example[1], example[2]; strings.HasPrefix(command, "export ") {
					exports += command
				} else {
					tryExample(t, bash(t, shown, exports+command), command, answer)
				}
			}
		})
	})
}

// tryExample expects the answer at the end of what a command prints, apart from its progress, whose lines begin with the time.
func tryExample(t *testing.T, cmd *exec.Cmd, command, answer string) {
	var got []byte
	var err error
	if strings.Contains(answer, prompt) {
		got, err = typeInto(cmd, answer)
	} else {
		got, err = cmd.CombinedOutput()
	}
	got = regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d .*\n`).ReplaceAll(got, nil)
	if mustFail := strings.Contains(answer, " failed "); (err != nil) != mustFail || !regexp.MustCompile("(?m)^"+patternOf(answer)+`\z`).Match(got) {
		t.Errorf("the guide shows:\n$ %s%s\nbut that prints, with error %v:\n%s", command, answer, err, got)
	}
}

// typeInto runs a command on a terminal, and at each prompt types what the answer has behind it. It returns the screen's text.
func typeInto(cmd *exec.Cmd, answer string) ([]byte, error) {
	terminal, err := pty.Start(cmd)
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	var seen strings.Builder
	readUntil := func(end string) {
		for from := seen.Len(); end == "" || !strings.HasSuffix(seen.String()[from:], end); {
			next, err := screen.ReadByte()
			if err != nil {
				return
			}
			seen.WriteByte(next)
		}
	}
	for line := range strings.Lines(answer) {
		if typed, isTyped := strings.CutPrefix(line, prompt); isTyped {
			readUntil(prompt)
			_, _ = terminal.WriteString(typed) // The screen shows whether it has arrived.
		}
	}
	readUntil("")
	return regexp.MustCompile(`\r|\x1b(>|\[[0-9;?]*[A-Za-z])`).ReplaceAll([]byte(seen.String()), nil), cmd.Wait()
}
