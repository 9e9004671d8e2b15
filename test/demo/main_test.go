package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestTheSuggestedCommandsWorkAndNothingIsLeft(t *testing.T) {
	duringTheDemo(t, func(shown, listen string) {
		t.Run("the manual", func(t *testing.T) {
			requireOwnRealNode(t, shown)
			tryManual(t, shown, listen)
		})
		tryCheckAsSudoRunsIt(t, shown)
		trySuggestions(t, shown)
	})
}

func requireOwnRealNode(t *testing.T, shown string) {
	if strings.Contains(shown, "SIMULATED") || strings.Contains(shown, "existing cluster") {
		t.Skip("SKIPPED: the manual's examples need the harness's own real node")
	}
}

// duringTheDemo calls try once the demo is ready, with what that has printed. Then it ends the demo, which must leave nothing.
func duringTheDemo(t *testing.T, try func(shown, listen string)) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listen, tmp := free.Addr().String(), t.TempDir()
	free.Close()
	t.Setenv("TMPDIR", tmp)
	t.Setenv("PODSVC_CONTEXT", "the-users-own")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	screen, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer out.Close()
		ended <- run(ctx, out, listen)
	}()
	var shown strings.Builder
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		shown.WriteString(lines.Text() + "\n")
		if strings.HasPrefix(lines.Text(), "Ctrl-C") {
			try(shown.String(), listen)
			interrupt()
		}
	}
	if err := <-ended; err != nil {
		t.Fatalf("%v, after printing:\n%s", err, shown.String())
	}
	if left, err := os.ReadDir(tmp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
	if conn, err := net.Dial("tcp", listen); err == nil {
		conn.Close()
		t.Error("podsvc still listens")
	}
}

// bash is to run commands in the clone's root, after the demo's line that sets the environment.
func bash(t *testing.T, shown, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", regexp.MustCompile(`export PATH=.*\n`).FindString(shown)+script)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "no_proxy=127.0.0.1")
	return cmd
}

func shell(t *testing.T, shown, script string) (string, error) {
	output, err := bash(t, shown, script).CombinedOutput()
	return string(output), err
}

// tryCheckAsSudoRunsIt runs the suggested check without the PATH that the demo has the user export.
func tryCheckAsSudoRunsIt(t *testing.T, shown string) {
	t.Helper()
	command := regexp.MustCompile(`\n  (?:sudo )?(.* check -n shop .*)`).FindStringSubmatch(shown)
	if command == nil {
		t.Errorf("want a check in:\n%s", shown)
		return
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command[1])
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	if got, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(got), "healthy") {
		t.Errorf("%s\nprinted %s, error %v; want healthy", command[1], got, err)
	}
}

func trySuggestions(t *testing.T, shown string) {
	t.Helper()
	wants := []string{"healthy", "listening on 8000", "the port is 8000\nshop v1", "CrashLoop"}
	if strings.Contains(shown, "SIMULATED") {
		wants = []string{"healthy", "Unschedulable"}
	}
	wants = append(wants, "v3 succeeded", "v1 succeeded", `"current":true`, "podsvc_jobs_total")
	commands := regexp.MustCompile(`\n  ((podsvc|curl) .*)`).FindAllStringSubmatch(shown, -1)
	if len(commands) != len(wants) {
		t.Errorf("want %d commands in:\n%s", len(wants), shown)
		return
	}
	for i, command := range commands {
		got, err := shell(t, shown, command[1])
		if mustFail := wants[i] == "CrashLoop" || wants[i] == "Unschedulable"; (err != nil) != mustFail || !strings.Contains(got, wants[i]) {
			t.Errorf("%s\nprinted %s, error %v; want %s", command[1], got, err, wants[i])
		}
		if wants[i] == "CrashLoop" {
			compareWithReadme(t, command[1], got)
		}
	}
}
