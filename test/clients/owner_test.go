//go:build clients

package clients

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/podsvc/podsvc/test/rig"
)

// This test is not parallel, since all its programs get their HOME from the test's own.
func TestByDefaultPodsvcAnswersOnlyItsOwner(t *testing.T) {
	home := filepath.Join(t.TempDir(), "the user's home")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	podsvc := lab.Serve(t, rig.Name("state"), "--auth=")
	app := podsvc.NewApp(t)
	address := strings.TrimPrefix(podsvc.URL, "http://")
	path := filepath.Join(rig.Must(os.UserConfigDir())(t), "podsvc", "tokens", strings.ReplaceAll(address, ":", "_"))
	token := strings.TrimSpace(string(rig.Must(os.ReadFile(path))(t)))

	refusal := rig.Must(app.Client.ListJobsWithResponse(t.Context(), nil))(t)
	if refusal.StatusCode() != http.StatusUnauthorized || strings.Contains(string(refusal.Body)+podsvc.Log(), token) {
		t.Fatalf("with no token: %s, and the log:\n%s", refusal.Body, podsvc.Log())
	}
	contains(t, podsvc.Log(), podsvc.URL+"/ui", "curl")
	curl := regexp.MustCompile(`For curl: (.*)`).FindStringSubmatch(refusal.ApplicationProblemJSON401.Detail)[1]
	newCall(t, "sh", "-c", curl).exits(0, `"items"`)

	stranger := verb(app, "jobs")
	stranger.Env = append(stranger.Env, "HOME="+t.TempDir())
	stranger.exits(2, "only the user who started it")

	newCall(t, plainBinary, "serve", "--listen", address).exits(1, "address already in use")
	verb(app, "jobs", "--server", strings.Replace(address, "127.0.0.1", "localhost", 1)).exits(0)

	// Through a kill and a new token, a job is still followed, and its key still replays.
	release := file(t, "release.yaml", `{version: v1, image: "`+app.Image+`", tags: {no: where}, grace: {unschedulable: 3600}, processes: {web: {}}}`)
	start := func() *call { return verb(app, "release", "-f", release, "--idempotency-key", "once").started() }
	first, jobID := start(), regexp.MustCompile(`[0-9a-f-]{36}`)
	rig.Eventually(t, "the job has started", func() bool { return jobID.MatchString(first.log.String()) })
	id := jobID.FindString(first.log.String())
	if err := podsvc.Restart(); err != nil {
		t.Fatal(err)
	}
	verb(app, "jobs", "--token", token).exits(2, "only the user who started it")
	again := start()
	again.log.await(t, id)
	verb(app, "cancel", id).exits(0)
	first.exits(1, "canceled")
	again.exits(1, "canceled")

	podsvc.Process.Terminate(rig.WaitLimit)
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("after the exit, the token's file gives %v", err)
	}

	// So it is when podsvc's terminal closes.
	inTerminal := newCall(t, plainBinary, "serve", "--listen", address, "--kubeconfig", lab.Kubeconfig, "--state-namespace", podsvc.State).started()
	inTerminal.log.await(t, "listening")
	_ = inTerminal.Process.Signal(syscall.SIGHUP)
	inTerminal.exits(0)
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("after a hangup, the token's file gives %v", err)
	}
}
