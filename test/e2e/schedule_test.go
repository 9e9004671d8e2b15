package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestAScheduledTypeFromItsReleaseToItsEnd(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--release-history", "2")
	// after waits for a job, and compares the CronJobs and the versions of the Deployments.
	after := func(job client.Job, schedules string, running ...string) {
		t.Helper()
		app.Succeed(job)
		if got := strings.ReplaceAll(strings.Join(app.Schedules(), ", "), " at "+rig.LeapDay, ""); got != schedules || !slices.Equal(app.Versions(), running) {
			t.Fatalf("after the %s, the schedules are %q and the Deployments %q; want %q and %q", job.Kind, got, app.Versions(), schedules, running)
		}
	}
	hasEnvOfV2 := func() bool {
		return slices.ContainsFunc(app.Secrets(), func(secret corev1.Secret) bool { return secret.Labels["version"] == "v2" })
	}

	v1 := app.ScheduledApp("v1", "clock")
	v1.Args = []string{"echo $RELEASE says $GREETING; sleep 1; exit 3"}
	after(app.Release(v1), "clock of v1")
	after(app.SetConfig("GREETING", "hello"), "clock of v2")
	if output := app.Output(app.Expect(app.Run(client.Workload{From: "clock"}), "NonZeroExit")); output != "v1 says hello\n" {
		t.Errorf("a run from the type has printed %q", output)
	}
	deploy := app.Script(rig.Idle)
	deploy.AppType, deploy.Version = "clock", "hotfix"
	app.Expect(app.Deploy(deploy), "AlreadyExists", "has a schedule")
	app.Expect(app.Scale(client.Scaling{AppType: "clock"}), "Rejected", "has a schedule")
	app.Expect(app.RestartType(client.Restart{AppType: "clock"}), "Rejected", "has a schedule")
	app.Expect(app.RestartType(client.Restart{AppType: "clok"}), "NotFound", "the nearest is")
	if slip := app.Succeed(app.Terminate(client.Termination{AppType: "clok"})).Warnings; len(slip) != 1 || !strings.Contains(slip[0].Message, `the nearest is "clock"`) {
		t.Errorf("the terminate of a misspelt type has the warnings %+v", slip)
	}

	v3 := app.ScheduledApp("v3")
	v3.Processes["clock"] = client.Process{}
	after(app.Release(v3), "", "v3")
	after(app.RollBack(client.Rollback{}), "clock of v2")

	// v2 leaves the history, and only the CronJob still needs its variables.
	after(app.Release(app.ScheduledApp("v4", "report")), "clock of v2, report of v4")
	after(app.Release(app.ScheduledApp("v5", "report")), "clock of v2, report of v5")
	if slices.Contains(app.History(), "v2") || !hasEnvOfV2() {
		t.Fatalf("the history is %q, and v2 has its env Secret: %v", app.History(), hasEnvOfV2())
	}
	after(app.Terminate(client.Termination{AppType: "report"}), "clock of v2")
	app.StartScheduledRun("clock")
	clock := app.AwaitFailedRun()
	if clock.Health != "degraded" || clock.Problem.Reason != "NonZeroExit" || !strings.Contains(clock.Problem.LogTail, "v1 says hello") || clock.NextRun.Day() != 29 {
		t.Errorf("its status is %+v, with %+v", clock, clock.Problem)
	}

	after(app.Terminate(client.Termination{AppType: "clock"}), "")
	if pods := app.Pods(); slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Labels["type"] == "clock" }) {
		t.Error("the pod of the last run has outlasted its type")
	}
	if after(app.Release(app.ScheduledApp("v6", "report")), "report of v6"); hasEnvOfV2() {
		t.Error("the env Secret of v2 has outlasted its last user")
	}
	after(app.Terminate(client.Termination{All: true}), "")
	rig.Eventually(t, "the Secrets are gone", func() bool { return len(app.Secrets()) == 0 })
}

func TestAScheduledTypeThatIsRunNowHasItsOwnTimeLimit(t *testing.T) {
	app := realApp(t)
	v1 := app.ScheduledApp("v1", "clock")
	v1.Args, v1.RunTimeout = []string{`trap exit TERM; sleep 4 & wait`}, 1
	app.Succeed(app.Release(v1))
	withItsOwn, withLonger := app.Run(client.Workload{From: "clock"}), app.Run(client.Workload{From: "clock", RunTimeout: 60})
	app.Expect(withItsOwn, "TimedOut")
	app.Succeed(withLonger)
}
