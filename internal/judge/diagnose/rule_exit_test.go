package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

// crashing returns a pod in one of the three forms that it takes after so many exits.
func crashing(exits int32, form int, created int) *corev1.Pod {
	exit := ran(1, 2, 3)
	pod := podWith([][]change{
		{appIs(exit), restarted(exits-1, corev1.ContainerState{})},
		{appIs(waits("CrashLoopBackOff", "")), restarted(exits-1, exit)},
		{appIs(runs(3)), restarted(exits, exit)},
	}[form]...)
	pod.CreationTimestamp = stamp(created)
	return pod
}

func TestOnlyExitsSinceTheJobBeganCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := defaults()
		policy.MaxRestarts = rapid.Int32Range(0, 4).Draw(t, "max_restarts")
		atFirst, created := rapid.Int32Range(1, 6).Draw(t, "exits at the first look"), rapid.IntRange(-1, 1).Draw(t, "created")
		var earlier int32
		if created < 0 {
			earlier = atFirst
		}
		var f Finding
		for exits := atFirst; exits < atFirst+6; exits++ {
			f = Pod(crashing(exits, rapid.IntRange(0, 2).Draw(t, "form"), created), nil, at(4), policy, f.Memory)
			if f.Fatal != (exits-earlier > policy.MaxRestarts) || f.Fatal && (f.Cause.Reason != judge.CrashLoop || f.Cause.Exits != exits-earlier) {
				t.Fatalf("after %d exits, %d of them before the job: fatal is %t, with %+v", exits, earlier, f.Fatal, f.Cause)
			}
		}
	})
}

func TestExitsAreCountedForEachContainer(t *testing.T) {
	pod := podWith(appIs(ran(1, 2, 3)), restarted(1, ran(0, 1, 3)), injected(ran(1, 2, 9)))
	pod.Status.ContainerStatuses[1].RestartCount = 1
	if f := firstLook(pod, 5); f.Fatal || f.Cause.Container != appName {
		t.Errorf("two exits each: got %+v, want the app's, inside its patience", f.Cause)
	}
	pod.Status.ContainerStatuses[1].RestartCount = 2
	if f := firstLook(pod, 5); !f.Fatal || f.Cause.Container != "proxy" || *f.Cause.ExitCode != 9 {
		t.Errorf("the proxy's third exit: got %+v", f.Cause)
	}
}

func TestAnExitLapsesOnceTheNextRunHasOutlastedIt(t *testing.T) {
	pod := podWith(appIs(runs(20)), restarted(1, ran(0, 5, 3)))
	if f := firstLook(pod, 34); reasonOf(f) != judge.CrashLoop || f.Cause.Logs != judge.PreviousRun || !f.LookAgain.Equal(at(35)) {
		t.Errorf("at 34 s: got %+v, and the next look at %v", f.Cause, f.LookAgain)
	}
	if f := firstLook(pod, 35); f.Cause != nil {
		t.Errorf("at 35 s: got %+v", f.Cause)
	}
}

func TestAnExitIsNamedByWhyItHappened(t *testing.T) {
	const liveness = "Container shop-web failed liveness probe, will be restarted"
	for name, test := range map[string]struct {
		code   int32
		killed judge.Event
		want   string
	}{
		"killed during this run":             {1, appEvent(15, "Killing", liveness), judge.LivenessFailed},
		"an earlier kill, and a signal":      {137, appEvent(5, "Killing", liveness), judge.LivenessFailed},
		"an earlier kill, and its own error": {1, appEvent(5, "Killing", liveness), judge.CrashLoop},
		"another container was killed":       {137, judge.Event{Time: at(15), Reason: "Killing", Message: liveness, Container: "proxy"}, judge.CrashLoop},
		"a container called liveness":        {137, appEvent(15, "Killing", "Container liveness failed startup probe, will be restarted"), judge.StartupFailed},
	} {
		if got := reasonOf(firstLook(podWith(appIs(ran(10, 20, test.code))), 21, test.killed)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestExitZeroIsNoSuccessIfTheKubeletAskedForIt(t *testing.T) {
	pod := podWith(oneOff, inPhase(corev1.PodSucceeded), appIs(ran(10, 20, 0)))
	pod.Spec.Containers[0].LivenessProbe = &corev1.Probe{}
	if f := firstLook(pod, 21); !succeeded(f) {
		t.Errorf("with no event: %+v", f)
	}
	failed, stopped := appEvent(18, "Unhealthy", "Liveness probe failed: 404"), appEvent(19, "Killing", "Stopping container shop-web")
	if f := firstLook(pod, 21, failed, stopped); reasonOf(f) != judge.LivenessFailed || !succeeded(firstLook(pod, 21, failed)) {
		t.Errorf("stopped with no reason given: got %+v", f.Cause)
	}
	for message, want := range map[string]string{"FailedPostStartHook": judge.HookFailed, "Container shop-web failed liveness probe": judge.LivenessFailed} {
		if f := firstLook(pod, 21, appEvent(19, "Killing", message)); succeeded(f) || reasonOf(f) != want || !f.Fatal {
			t.Errorf("%s: got %+v", message, f.Cause)
		}
		if f := firstLook(pod, 21, appEvent(5, "Killing", message)); !succeeded(f) {
			t.Errorf("%s, in an earlier run: got %+v", message, f.Cause)
		}
	}
}

func TestAHookIsBlamedOnlyIfTheAppWasStillRunning(t *testing.T) {
	const hook = `Exec lifecycle hook ([/bin/bash -c warm]) for Container "shop-web" in Pod "a" failed - error: `
	for _, test := range []struct {
		code       int32
		said, want string
	}{
		{3, "", judge.CrashLoop}, {137, "", judge.HookFailed}, {0, "", judge.HookFailed},
		{3, hook + "rpc error: code = Unknown desc = failed to exec in container: container is in CONTAINER_EXITED state", judge.CrashLoop},
		{0, hook + "failed to create exec: cannot exec in a stopped state", judge.CrashLoop},
		{3, hook + `command '/bin/bash -c warm' exited with 137: , message: ""`, judge.CrashLoop},
		{1, hook + `command '/bin/bash -c warm' exited with 4: no cache, message: ""`, judge.HookFailed},
	} {
		pod := podWith(appIs(ran(10, 11, test.code)))
		if test.said != "" {
			pod = podWith(appIs(waits("PostStartHookError", test.said)), restarted(0, ran(10, 11, test.code)))
		}
		if f := firstLook(pod, 12, appEvent(11, "Killing", "FailedPostStartHook")); reasonOf(f) != test.want {
			t.Errorf("exit %d after %q: got %+v", test.code, test.said, f.Cause)
		}
	}
}

func TestARestartedAppWithNoProbeMustStayUp(t *testing.T) {
	pod := podWith(restarted(3, ran(0, 1, 3)))
	pod.Status.ContainerStatuses[0].State = runs(20)
	if f := firstLook(pod, 22); f.Available || !firstLook(pod, 26).Available {
		t.Errorf("two seconds after a restart: %+v", f)
	}
	if pod.Spec.Containers[0].ReadinessProbe = new(corev1.Probe); !firstLook(pod, 22).Available {
		t.Error("its readiness probe is not believed")
	}
}
