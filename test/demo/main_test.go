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
			t.Run("the manual", func(t *testing.T) {
				if strings.Contains(shown.String(), "SIMULATED") || strings.Contains(shown.String(), "existing cluster") {
					t.Skip("SKIPPED: the manual's examples need the harness's own real node")
				}
				tryManual(t, listen)
			})
			trySuggestions(t, shown.String())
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

func trySuggestions(t *testing.T, shown string) {
	t.Helper()
	wants := []string{`"succeeded"`, `"healthy"`, "listening on 8000", `"succeeded"`, `"current":true`, `"succeeded"`, `"succeeded"`, "podsvc_jobs_total"}
	if strings.Contains(shown, "SIMULATED") {
		wants = append(wants[:2], wants[3:]...)
	}
	commands := regexp.MustCompile(`(?s)\n  (curl .*?)\n\n`).FindAllStringSubmatch(shown, -1)
	if len(commands) != len(wants) {
		t.Errorf("want %d commands in:\n%s", len(wants), shown)
		return
	}
	for i, command := range commands {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command[1])
		cmd.Env = append(os.Environ(), "no_proxy=127.0.0.1")
		if got, err := cmd.Output(); err != nil || !strings.Contains(string(got), wants[i]) {
			t.Errorf("%s\nprinted %s, error %v; want %s", command[1], got, err, wants[i])
		}
	}
}
