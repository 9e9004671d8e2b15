package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/check"
)

func TestAReplayOfALookJudgesEveryKind(t *testing.T) {
	complete := batchv1.JobCondition{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}
	gaveUp := batchv1.JobCondition{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: "BackoffLimitExceeded", Message: "Job has reached the specified backoff limit"}
	tooSlow := batchv1.JobCondition{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: "DeadlineExceeded", Message: "Job was active longer than specified deadline"}
	statefulSet := func(f fixture) objects { return f.statefulSet(1, 1) }
	daemonSet := func(f fixture) objects { return f.daemonSet(1, 1) }
	job := func(f fixture) objects { return f.job() }
	heldByFinalizer := func(f fixture) objects {
		f.Pod.Finalizers = []string{"example.com/backup"}
		return f.statefulSet(1, 1)
	}
	volumeInUse := func(f fixture) objects {
		for i := range f.Events {
			f.Events[i].Reason, f.Events[i].Message = "FailedAttachVolume", `Multi-Attach error for volume "data" Volume is already used by pod(s) web-0-a`
		}
		return f.deployment()
	}
	refusedWith := func(refusal string) func(fixture) objects {
		return func(f fixture) objects {
			f.Refusal = refusal
			return f.deployment()
		}
	}

	for _, c := range []struct {
		name, fixture string
		build         func(fixture) objects
		// now is the verdict at the fixture's moment, and later the one after an hour.
		now, later string
	}{
		{"deployment-volume-in-use", "recorded/mount-missing", volumeInUse, "rolling", "down MountFailed"},
		{"deployment-webhook-denies", "recorded/refused-quota", refusedWith(`admission webhook "rules.example.com" denied the request: no team label`), "down Rejected", "down Rejected"},
		{"statefulset-node-lost", "built/node-lost", statefulSet, "rolling", "down TerminationStuck"},
		{"statefulset-finalizer", "recorded/run-deleted", heldByFinalizer, "rolling", "down TerminationStuck"},
		{"statefulset-healthy", "recorded/healthy", statefulSet, "healthy", "healthy"},
		{"statefulset-updating", "recorded/healthy", func(f fixture) objects { return f.statefulSet(1, 0) }, "rolling", "degraded TimedOut"},
		{"statefulset-lacks-pod", "recorded/healthy", func(f fixture) objects { return f.statefulSet(2, 1) }, "rolling", "degraded TimedOut"},
		{"statefulset-crash-loop", "recorded/crash-loop", statefulSet, "down CrashLoop", "down CrashLoop"},
		{"statefulset-quota", "recorded/refused-quota", statefulSet, "rolling", "down QuotaExceeded"},
		{"daemonset-healthy", "recorded/healthy", daemonSet, "healthy", "healthy"},
		{"daemonset-updating", "recorded/healthy", func(f fixture) objects { return f.daemonSet(1, 0) }, "rolling", "degraded TimedOut"},
		{"daemonset-never-ready", "recorded/readiness", daemonSet, "rolling", "down ReadinessFailed"},
		{"daemonset-pod-security", "recorded/refused-pod-security", daemonSet, "down Rejected", "down Rejected"},
		{"job-running", "recorded/healthy", job, "running", "running"},
		{"job-complete", "recorded/run-succeeds", func(f fixture) objects { return f.job(complete) }, "healthy", "healthy"},
		{"job-retrying", "recorded/run-fails", job, "down NonZeroExit", "running"},
		{"job-failed", "recorded/run-fails", func(f fixture) objects { return f.job(gaveUp) }, "down NonZeroExit", "down NonZeroExit"},
		{"job-failed-pods-gone", "recorded/run-fails", func(f fixture) objects { return f.jobWithoutPods(gaveUp) }, "down NonZeroExit", "down NonZeroExit"},
		{"job-deadline", "recorded/run-fails", func(f fixture) objects { return f.jobWithoutPods(tooSlow) }, "down TimedOut", "down TimedOut"},
		{"job-image-missing", "recorded/image-missing", job, "down ImageNotFound", "down ImageNotFound"},
		{"job-quota", "recorded/refused-quota", job, "running", "down QuotaExceeded"},
		{"pod-healthy", "recorded/healthy", fixture.barePod, "healthy", "healthy"},
		{"pod-succeeded", "recorded/run-succeeds", fixture.barePod, "healthy", "healthy"},
		{"pod-out-of-memory", "recorded/out-of-memory", fixture.barePod, "down OOMKilled", "down OOMKilled"},
		{"pod-of-operator", "recorded/secret-missing", func(f fixture) objects { return f.pod("queue-0", ownedBy("example.com/v1", "Queue", "queue")) }, "rolling", "down ConfigMissing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := loadFixture(t, c.fixture)
			cluster, target := f.cluster(t, c.build(f)), check.Target{Namespace: namespace}
			now, later := look(t, cluster, 0, target), look(t, cluster, time.Hour, target)
			if now.verdict() != c.now || later.verdict() != c.later {
				t.Errorf("the verdicts are %q and %q, and should be %q and %q", now.verdict(), later.verdict(), c.now, c.later)
			}
			compareWithGolden(t, "kind-"+c.name, stamped(0, "look")+now.describe()+stamped(time.Hour, "look")+later.describe())
		})
	}
}

func TestAReplayOfALookShowsWhatTheTargetAndTheRightsAllow(t *testing.T) {
	f := loadFixture(t, "recorded/crash-loop")
	cluster := f.cluster(t, slices.Concat(f.pod("debug"), f.job(), f.daemonSet(1, 1), f.statefulSet(1, 1), f.deployment()))
	crashing := func(count int) string { return strings.Join(slices.Repeat([]string{"down CrashLoop"}, count), ", ") }

	var text strings.Builder
	for _, c := range []struct {
		target    string
		forbidden []string
		want      string
	}{
		{"all", nil, crashing(5)},
		{"sts", nil, crashing(1)},
		{"pods", nil, crashing(1)},
		{"pod/db-0", nil, crashing(1)},
		{"job/absent", nil, "down NotFound"},
		{"all", []string{"statefulsets", "events", "log"}, crashing(5)},
		{"sts", []string{"statefulsets"}, "error"},
	} {
		refs, err := check.ParseArguments(strings.Fields(c.target))
		if err != nil {
			t.Fatal(err)
		}
		got := look(t, cluster, 0, check.Target{Namespace: namespace, Refs: refs}, c.forbidden...)
		if got.verdict() != c.want {
			t.Errorf("%s, with %v forbidden: the verdict is %q, and should be %q", c.target, c.forbidden, got.verdict(), c.want)
		}
		fmt.Fprintf(&text, "check %s, with %v forbidden\n%s\n", c.target, c.forbidden, got.describe())
	}
	compareWithGolden(t, "targets", text.String())
}
