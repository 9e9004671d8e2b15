package diagnose

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// The wordings are put together from the source of runc 1.6.1, crun at ba38286f,
// and the runtimes and kubelets that pullWordings names.
func TestStartWordings(t *testing.T) {
	const (
		create, config = "CreateContainerError", "CreateContainerConfigError"
		crio           = "container create failed: "
		runc           = crio + "unable to start container process: "
	)
	for _, test := range []struct {
		from, waiting, said, reason string
		fails                       judge.FailTime
	}{
		{"runc", create, runc + `error during container init: exec: "web": executable file not found in $PATH`, judge.StartFailed, judge.AtOnce},
		{"runc", "RunContainerError", runc + `exec: "/web": stat /web: no such file or directory`, judge.StartFailed, judge.AtOnce},
		{"runc", create, runc + `exec: "/web": permission denied`, judge.StartFailed, judge.AtOnce},
		{"runc", create, runc + "container init was OOM-killed (memory limit too low?)", judge.OOMKilled, judge.AfterConfigGrace},
		{"crun", create, crio + "executable file `/web` not found: No such file or directory", judge.StartFailed, judge.AtOnce},
		{"crun", create, crio + "the path `/web` exists but it is not executable: Operation not permitted", judge.StartFailed, judge.AtOnce},
		{"crun", create, crio + "the path `/web` is not a regular file: Operation not permitted", judge.StartFailed, judge.AtOnce},
		{"crun, older", create, crio + "open executable: Permission denied", judge.StartFailed, judge.AtOnce},
		{"crun", create, crio + "OOM: the memory limit could be too low", judge.OOMKilled, judge.AfterConfigGrace},
		{"crun", create, crio + "cannot set swap limit without the memory limit", judge.StartFailed, judge.AfterConfigGrace},
		{"CRI-O and containerd", create, "no command specified", judge.StartFailed, judge.AtOnce},
		{"containerd", create, `failed to reserve container name "web_0": context deadline exceeded`, judge.StartFailed, judge.AfterConfigGrace},
		{"kubelet", config, "container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root", judge.StartFailed, judge.AtOnce},
		{"kubelet", config, "failed to sync secret cache: timed out waiting for the condition", judge.ConfigMissing, judge.AfterConfigGrace},
		{"invented: an unknown error", create, "the moon is in the way", judge.StartFailed, judge.AfterConfigGrace},
		{"invented: an unknown error, with no exit yet", "RunContainerError", "the moon is in the way", "", 0},
		{"invented: an error of the kubelet's own hook", "PreStartHookError", "the moon is in the way", judge.StartFailed, judge.AfterConfigGrace},
		{"invented: a reason with no rule", "Novel", "the moon is in the way", "", 0},
		{"kubelet", config, "couldn't parse env file", judge.ConfigMissing, judge.AfterConfigGrace},
	} {
		f := firstLook(podWith(appIs(waits(test.waiting, test.said))), 5)
		if reasonOf(f) != test.reason || f.Cause != nil && f.Cause.Fails != test.fails || f.State != Error {
			t.Errorf("%s: got %s and %+v, want %q that fails at %d, for %s", test.from, f.State, f.Cause, test.reason, test.fails, test.said)
		}
	}
}

func TestAnEnvValueInTheCommandIsNeverQuoted(t *testing.T) {
	for _, said := range []string{
		`container init: exec: "hunter2": executable file not found in $PATH`,
		"the path `hunter2` is not a regular file",
		"open `hunter2`: Not a directory",
	} {
		pod := podWith(appIs(waits("CreateContainerError", said)), func(pod *corev1.Pod) { pod.Spec.Containers[0].Command = []string{"$(TOKEN)"} })
		f := firstLook(pod, 5)
		shown := fmt.Sprint(f.Message, *f.Cause, WithoutEnvValues(pod, appEvent(5, "Failed", "Error: "+said)))
		if strings.Contains(shown, "hunter2") || !strings.Contains(f.Cause.Message, "$(TOKEN)") {
			t.Errorf("for %s, this is shown: %s", said, shown)
		}
	}
}

func TestAProgramThatCannotBeExecutedIsToldByItsOnlyLine(t *testing.T) {
	for output, want := range map[string]string{
		"exec /app/start: exec format error\n":                                                                        judge.StartFailed,
		"exec /app/start: no such file or directory\n":                                                                judge.StartFailed,
		"standard_init_linux.go:228: exec user process caused: exec format error\n":                                   judge.StartFailed,
		`standard_init_linux.go:211: exec user process caused "no such file or directory"`:                            judge.StartFailed,
		"exec container process `/app/start`: Exec format error\n":                                                    judge.StartFailed,
		`{"msg":"exec container process (missing dynamic library?) '/x': No such file or directory","level":"error"}`: judge.StartFailed,
		"starting\nexec /app/helper: exec format error\n":                                                             judge.CrashLoop,
		"open /etc/app.conf: no such file or directory\n":                                                             judge.CrashLoop,
		"": judge.CrashLoop,
	} {
		pod := podWith(appIs(ran(1, 1, 255)))
		first := firstLook(pod, 2)
		if !first.Cause.WantsOutput {
			t.Fatal("the output is not asked for")
		}
		f := Pod(pod, nil, at(2), defaults(), first.Memory.WithOutput(appName, output))
		if reasonOf(f) != want || f.Fatal != (want == judge.StartFailed) || f.Cause.WantsOutput {
			t.Errorf("%q: got %+v, want %s", output, f.Cause, want)
		}
	}
	if firstLook(podWith(appIs(ran(1, 30, 1))), 31).Cause.WantsOutput {
		t.Error("the output is asked of a container that has plainly run")
	}
}
