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
