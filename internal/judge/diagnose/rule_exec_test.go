package diagnose

import (
	"testing"

	"github.com/podsvc/podsvc/internal/judge"
)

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
