//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// releaseFile is a release whose worker runs a script, and fails at its first exit.
func releaseFile(app *rig.App, worker string) string {
	return fmt.Sprintf(`version: v1
image: %s
command: [sh, -c]
envs: {RATE: 1.10, COUNTRY: no, AGENT: 007}
watch_seconds: 0
min_ready_seconds: 2
max_restarts: 0
pod_termination_grace_period_seconds: 2
release_command: {args: [echo, migrated]}
processes:
  web: {args: [%q]}
  worker: {args: [%q]}
`, app.Image, "echo serving; "+rig.Idle, worker)
}

func file(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAPipelineReleasesRunsAndGoesBack(t *testing.T) {
	app := realApp(t)
	good, envs := releaseFile(app, rig.Idle), file(t, ".env", "\uFEFFexport AGENT='0 8'\r\n")
	verb(app, "release", "-f", "-").reading(good).exits(0, "| migrated", "v1 succeeded")
	verb(app, "release", "-f", "-", "--version", "v2", "--env-file", envs).reading(good).exits(0)
	if run := verb(app, "run", "--", "sh", "-c", "echo $RATE $COUNTRY $AGENT; sleep 1; exit 5").exits(5); run.out.String() != "1.10 no 0 8\n" {
		t.Errorf("the run printed %q", &run.out)
	}
	verb(app, "run", "--image", app.Image, "--", "absent").exits(1, "StartFailed")

	failed := verb(app, "release", "-f", "-", "--version", "v3").reading(releaseFile(app, `printf 'no \033]0;x\007database\n'; exit 3`))
	if failed.exits(1, "rollout:worker", "CrashLoop", "exited with code 3", `no \x1b]0;x\adatabase`, "rolled back"); strings.Contains(failed.log.String(), "\x1b") {
		t.Errorf("an escape got through: %q", &failed.log)
	}
	verb(app, "jobs", "--status", "failed").exits(0, "CrashLoop", "NonZeroExit")
	verb(app, "rollback").exits(0)
	verb(app, "releases").exits(0, "v1 (current)", "v2")
	verb(app, "restart", "worker").exits(0)
	verb(app, "logs", "web").exits(0, " serving\n")
	verb(app, "status").exits(0, "healthy")
	if words := newCall(t, plainBinary, "__complete", "scale", "--server", app.URL, "-n", app.Name, "").exits(0).out.String(); !strings.HasPrefix(words, "web=\nworker=\n") {
		t.Errorf("the completions are %q", words)
	}

	var job client.Job
	scale := verb(app, "scale", "web=0", "-o", "json").exits(0)
	if err := json.Unmarshal([]byte(scale.out.String()+scale.log.String()), &job); err != nil || job.Status != client.JobStatusSucceeded {
		t.Errorf("%v in %s%s", err, &scale.out, &scale.log)
	}
}

func TestAVerifyCommandHasAnOutputOfItsOwn(t *testing.T) {
	app := realApp(t)
	const verify = `verify_command: {args: [sh, -c, "echo trying $PODSVC_NEW_WEB; sleep 2; echo it works"]}` + "\n"
	// follow reads the verify command's output from before that has started.
	follow := func(release *call) *call {
		release.log.await(t, "check: ")
		id := regexp.MustCompile(`job (\S+)`).FindStringSubmatch(release.log.String())[1]
		return verb(app, "job", id, "--step", "verify_command").started()
	}
	verb(app, "release", "-f", "-").reading(releaseFile(app, rig.Idle)).exits(0)

	release := verb(app, "release", "-f", "-", "--version", "v2", "--canary-seconds", "1").reading(releaseFile(app, rig.Idle) + verify).started()
	if output := follow(release).exits(0).out.String(); !regexp.MustCompile(`^trying [\d.]+\nit works\n$`).MatchString(output) {
		t.Errorf("the verify command printed %q", output)
	}
	release.exits(0, "  | migrated\n", "canary:web", "  verify | it works\n")

	release = verb(app, "release", "-f", "-", "--version", "v3", "--canary-pods", "1").reading(releaseFile(app, "exit 3") + verify).started()
	if output := follow(release).exits(0).out.String(); output != "" {
		t.Errorf("a verify command that was skipped printed %q", output)
	}
	release.exits(1, "in step canary:worker")
}

func TestAWrongCallSaysWhatToDo(t *testing.T) {
	app := realApp(t)
	path := file(t, "app.yaml", releaseFile(app, rig.Idle)+"    \n  cron:\n    replcas: 2\n")
	verb(app, "release", "-f", path).exits(2, "app.yaml:15: processes.cron.replcas", `"replicas"`)
	verb(app, "release", "-f", path, "--version", "").exits(2, "--version is empty")
	verb(app, "scale", "web").exits(2, "such as web=3")
	verb(app, "scale", "web=1", "--wiat").exits(2, "podsvc scale --help")
	newCall(t, plainBinary, "status", "--server", app.URL, "-n", "absent").exits(2, "does not exist")
	verb(app, "status", "--server", rig.Must(rig.FreeAddress())(t)).exits(3, "PODSVC_SERVER")

	app.Podsvc = lab.Serve(t, rig.Name("state"), "--auth", "kubernetes", "--namespaces", app.Name)
	reader := file(t, "token", app.Token(app.Name, "podsvc", "list pods")+"\r\n")
	verb(app, "status").exits(2, "--token-file")
	verb(app, "status", "--token-file", reader).exits(0, "Nothing is deployed")
	verb(app, "restart", "web", "--token-file", reader).exits(2, "update", "deployments")
}

func TestAVerbRidesOutARestartOfPodsvc(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name)
	const count = `for i in $(seq 40); do echo $i; sleep 0.3; done; sleep 1`
	app.Succeed(app.Deploy(app.Web("echo ok >/tmp/index.html; httpd -p 8000 -h /tmp; " + count + "; echo end; " + rig.Idle)))
	logs, run := verb(app, "logs", "-f").started(), verb(app, "run", "--", "sh", "-c", count).started()
	run.out.await(t, "3\n")
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	for i := range 40 {
		fmt.Fprintln(&want, i+1)
	}
	if run.exits(0, "trying again"); run.out.String() != want.String() {
		t.Errorf("the run printed %q", &run.out)
	}
	logs.out.await(t, "end\n")
	_ = logs.Process.Signal(os.Interrupt)
	var got strings.Builder
	for _, found := range regexp.MustCompile(`-web-\S+ (\d+\n)`).FindAllStringSubmatch(logs.exits(130).out.String(), -1) {
		got.WriteString(found[1])
	}
	if got.String() != want.String() {
		t.Errorf("the log is %q", &logs.out)
	}
}

func TestCtrlCLeavesTheJobRunning(t *testing.T) {
	app := realApp(t)
	run := verb(app, "run", "--image", app.Image, "--", "sh", "-c", "echo begun; "+rig.Idle).started()
	run.out.await(t, "begun")
	_ = run.Process.Signal(os.Interrupt)
	id := regexp.MustCompile(`podsvc cancel (\S+)`).FindStringSubmatch(run.exits(130, "podsvc job ").log.String())[1]
	if job := app.Job(client.Job{ID: id}); job.Status != client.JobStatusRunning {
		t.Errorf("the job is %s", job.Status)
	}
	following := verb(app, "job", id).started()
	following.log.await(t, "| begun")
	verb(app, "cancel", id).exits(0, "canceled")
	following.exits(1, "canceled")
}
