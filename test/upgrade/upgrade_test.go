//go:build ship

// Package upgrade runs the first release and this one side by side, as an upgrade or a downgrade does.
package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestTwoReleasesSideBySide(t *testing.T) {
	lab := rig.Must(rig.Start(t.Context(), cluster.Auto))(t)
	t.Cleanup(func() { _ = lab.Stop() })
	old, current := lab.FirstRelease(t), lab.Binary

	for name, each := range map[string]struct {
		leader, follower string
		test             func(t *testing.T, leader, follower *rig.App)
	}{
		"keys, when the old one leads":  {old, current, keysReplayOnBoth},
		"keys, when the new one leads":  {current, old, keysReplayOnBoth},
		"an upgrade":                    {old, current, jobsOutliveTheLeader},
		"a downgrade":                   {current, old, jobsOutliveTheLeader},
		"new requests":                  {old, current, newRequestsWaitForTheUpgrade},
		"a downgrade and a new upgrade": {current, old, anOvertakenJobDoesNotAct},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			leader := lab.ServeBinary(t, each.leader, rig.Name("state")).NewApp(t)
			rig.Eventually(t, "the first replica leads", leader.Leads)
			follower := *leader
			follower.Podsvc = lab.ServeBinary(t, each.follower, leader.State)
			each.test(t, leader, &follower)
		})
	}
}

// large is a release whose request is too large to be kept in memory, and has what JSON may escape.
func large(app *rig.App, version string) client.Workload {
	w := app.Script(rig.Idle)
	w.Version, w.MinReadySeconds = version, new(int32(0))
	w.Envs = map[string]string{"PAGE": strings.Repeat("<a href=\"?x&y\">\u2028", 500)}
	return w
}

func wantVersion(t *testing.T, app *rig.App, version string) {
	t.Helper()
	if got := app.Deployments()[0].Spec.Template.Labels["version"]; got != version {
		t.Errorf("the app is on %s, want %s", got, version)
	}
}

func blocked(job client.Job) bool { return job.Progress.BlockedBy != nil }

func keysReplayOnBoth(t *testing.T, leader, follower *rig.App) {
	for n, replicas := range [][]*rig.App{{leader, follower}, {follower, leader}} {
		request, key := rig.Request{Path: "deploy", Body: large(leader, fmt.Sprint("v", n))}, fmt.Sprint("key-", n)
		_, first, err := replicas[0].Send(t.Context(), leader.Name, request, key)
		replicas[1].Succeed(rig.Must(first, err)(t))
		if _, again, err := replicas[1].Send(t.Context(), leader.Name, request, key); err != nil || !again.CreatedAt.Equal(first.CreatedAt) {
			t.Errorf("the repeat gave %+v, %v", again, err)
		}
	}
	for _, secret := range leader.Secrets() {
		if string(secret.Data["page"]) != large(leader, "").Envs["PAGE"] {
			t.Errorf("Secret %s has %.60q", secret.Name, secret.Data)
		}
	}
}

func jobsOutliveTheLeader(t *testing.T, leader, follower *rig.App) {
	leader.Succeed(leader.Deploy(large(leader, "v1")))
	stalled := follower.Until(follower.Deploy(follower.Stalled("v2")), "it is blocked", blocked)
	canceled, queued := leader.Deploy(large(leader, "v3")), follower.Deploy(large(leader, "v4"))
	leader.Expect(follower.Cancel(canceled), "canceled")

	leader.Process.Terminate(rig.WaitLimit)
	rig.Eventually(t, "the other replica leads", follower.Leads)
	if job := follower.Job(queued); job.Progress.WaitingFor != stalled.ID {
		t.Errorf("the queued job is %+v", job)
	}
	if job := follower.Expect(follower.Cancel(stalled), "canceled"); !job.Result.RolledBack {
		t.Errorf("it was not rolled back:\n%s", follower.LogText(job))
	}
	follower.Succeed(queued)
	wantVersion(t, follower, "v4")

	// A job that the other release has accepted supersedes one here.
	stalled = follower.Until(follower.Deploy(follower.Stalled("v5")), "it is blocked", blocked)
	if err := leader.Restart(); err != nil {
		t.Fatal(err)
	}
	follower.Succeed(leader.Scale(client.Scaling{AppType: "web", Replicas: 1, Supersede: true}))
	leader.Expect(stalled, "canceled")
}

func anOvertakenJobDoesNotAct(t *testing.T, current, old *rig.App) {
	two, lowering := large(current, "v1"), current.Stalled("v2")
	two.Replicas, lowering.Replicas = new(int32(2)), new(int32(1))
	current.Succeed(current.Deploy(two))
	passedOver := current.Until(current.Deploy(lowering), "it is blocked", blocked)
	record := rig.Must(current.Kube.CoreV1().Secrets(current.State).Get(t.Context(), passedOver.ID, metav1.GetOptions{}))(t)
	if format := string(record.Data["format"]); format != "2" {
		t.Fatalf("the deploy has format %s, which the first release reads", format)
	}

	current.Process.Terminate(rig.WaitLimit)
	later := old.Succeed(old.Deploy(large(old, "v3")))
	old.Process.Terminate(rig.WaitLimit)
	if err := current.Restart(); err != nil {
		t.Fatal(err)
	}
	current.Expect(passedOver, "Interrupted", later.ID)
	wantVersion(t, current, "v3")
}

func newRequestsWaitForTheUpgrade(t *testing.T, old, current *rig.App) {
	watched := large(current, "v1")
	watched.WatchSeconds = 1
	requests := []rig.Request{
		{Path: "deploy", Body: watched}, {Path: "releases", Body: current.WholeApp("v2")}, {Path: "releases", Body: current.WholeApp("v3")},
		{Path: "rollback", Body: client.Rollback{}}, {Path: "run", Body: client.Workload{From: "absent"}},
	}
	for _, request := range requests {
		if status, _, err := current.Send(t.Context(), current.Name, request, ""); status != http.StatusServiceUnavailable {
			t.Errorf("while the old one leads: %d, %v", status, err)
		}
	}
	if stored := rig.Must(current.Kube.CoreV1().Secrets(current.State).List(t.Context(), metav1.ListOptions{}))(t); len(stored.Items) > 0 {
		t.Errorf("%d jobs were stored", len(stored.Items))
	}

	// The old one comes back as a follower, which leaves their records alone.
	old.Process.Terminate(rig.WaitLimit)
	rig.Eventually(t, "the new one leads", current.Leads)
	if err := old.Restart(); err != nil {
		t.Fatal(err)
	}
	for _, request := range requests {
		_, job, err := current.Send(t.Context(), current.Name, request, "")
		current.Expect(rig.Must(job, err)(t), map[bool]string{true: "NotFound", false: "succeeded"}[request.Path == "run"])
	}
	wantVersion(t, current, "v2")

	// After a downgrade it passes over a release, which then must not act.
	stalled := current.HopelessApp("v4")
	stalled.Grace.Unschedulable = new(int32(3600))
	passedOver := current.Until(current.Release(stalled), "it is blocked", blocked)
	current.Process.Terminate(rig.WaitLimit)
	old.Succeed(old.Deploy(large(old, "v5")))
	old.Process.Terminate(rig.WaitLimit)
	if err := current.Restart(); err != nil {
		t.Fatal(err)
	}
	current.Expect(passedOver, "Interrupted")
	wantVersion(t, current, "v5")
}
