package check_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/test/replay"
)

const (
	ms = time.Millisecond
	s  = time.Second
)

// waitCase is one "podsvc check --wait" for the Deployment of a timeline.
type waitCase struct {
	name, timeline string
	// from is when check starts. The default is just after the recorded job has first written the Deployment.
	from time.Duration
	// before ends the timeline early, mostly ahead of the recorded job's rollback.
	before         time.Duration
	timeout, watch time.Duration
	forbidden      []string
	want           string
}

// play returns the answer, the lines of progress with their moments, and the moment of the answer.
func (c waitCase) play(t *testing.T) (got answer, progress []string, ended time.Duration) {
	timeline := loadTimeline(t, c.timeline)
	if c.before > 0 {
		timeline = timeline.Before(c.before)
	}
	if c.from == 0 {
		c.from = firstWriteOfDeployment(timeline)
	}
	target := check.Target{Namespace: timeline.Namespace, Refs: []check.Ref{{Kind: "deploy", Name: c.timeline + "-web"}}}
	observe(t, timeline, c.from, c.forbidden, func(ctx context.Context, cluster *check.Cluster) {
		say := func(_ check.Item, line string) {
			progress = append(progress, stamped(time.Since(timeline.Start), line))
		}
		got.report, got.err = cluster.Wait(ctx, target, check.WaitOptions{Timeout: c.timeout, Watch: c.watch, Say: say})
		ended = time.Since(timeline.Start)
	})
	if got.verdict() != c.want {
		t.Errorf("the verdict is %q, and should be %q:\n%s%s%s", got.verdict(), c.want, strings.Join(progress, ""), stamped(ended, "answer"), got.describe())
	}
	return got, progress, ended
}

func firstWriteOfDeployment(timeline *replay.Timeline) time.Duration {
	for _, step := range timeline.Steps {
		if step.Write != nil && step.Change != nil && step.Change.Resource == "deployments" {
			return time.Duration(step.At) * ms
		}
	}
	return 0
}

func stamped(at time.Duration, line string) string {
	return fmt.Sprintf("@%.3fs %s\n", at.Truncate(ms).Seconds(), line)
}

func TestAReplayOfAWaitHasItsVerdictAtTheGoldenMoment(t *testing.T) {
	for _, c := range []waitCase{
		{name: "first-rollout", timeline: "deploy-first", want: "healthy"},
		{name: "next-rollout", timeline: "deploy-next", want: "healthy"},
		{name: "rolled-out-before", timeline: "deploy-first", from: 60 * s, want: "healthy"},
		{name: "no-pods", timeline: "deploy-no-pods", watch: 5 * s, want: "stopped"},
		{name: "no-probe", timeline: "deploy-no-probe", want: "healthy"},
		{name: "crashes-once", timeline: "deploy-crashes-once", want: "healthy"},
		{name: "slow-pull", timeline: "deploy-slow-pull", want: "healthy"},
		{name: "quota-frees-up", timeline: "deploy-waits-for-room", want: "healthy"},

		{name: "image-missing", timeline: "deploy-image-missing", before: 2262 * ms, want: "down ImageNotFound"},
		{name: "failed-before", timeline: "deploy-image-missing", from: 60 * s, before: 2262 * ms, want: "down ImageNotFound"},
		{name: "command-missing", timeline: "deploy-command-missing", before: 3167 * ms, want: "down StartFailed"},
		{name: "pull-denied", timeline: "deploy-pull-denied", before: 16022 * ms, want: "down ImagePullDenied"},
		{name: "crash-loop", timeline: "quiet-most-crash-in-rollout", want: "degraded CrashLoop"},
		{name: "never-ready", timeline: "deploy-never-ready", before: 10060 * ms, want: "down ReadinessFailed"},
		{name: "old-pods-serve", timeline: "quota-and-never-ready", before: 15387 * ms, want: "degraded ReadinessFailed"},
		{name: "claim-unbound", timeline: "claim-unbound", before: 4581 * ms, want: "down Unschedulable"},
		{name: "autoscaler-adds-nodes", timeline: "autoscaler-adds-nodes", before: 10125 * ms, want: "down Unschedulable"},
		{name: "quota-full", timeline: "deploy-quota-full", before: 15170 * ms, want: "down QuotaExceeded"},
		{name: "no-replicaset", timeline: "deploy-no-replicaset", before: 7083 * ms, want: "down QuotaExceeded"},
		{name: "pod-security", timeline: "deploy-pod-security", before: 87 * ms, want: "down Rejected"},

		{name: "timeout-is-enough", timeline: "deploy-first", timeout: 30 * s, want: "healthy"},
		{name: "timeout-in-good-rollout", timeline: "deploy-first", timeout: 1 * s, want: "down TimedOut"},
		{name: "timeout-never-ready", timeline: "deploy-never-ready", before: 10060 * ms, timeout: 8 * s, want: "down ReadinessFailed"},
		{name: "timeout-above-default", timeline: "init-hangs", before: 8454 * ms, timeout: 600 * s, want: "down TimedOut"},
		{name: "timeout-in-slow-pull", timeline: "deploy-slow-pull", timeout: 68 * s, want: "down TimedOut"},
		{name: "timeout-within-grace", timeline: "deploy-quota-full", before: 15170 * ms, timeout: 5 * s, want: "down QuotaExceeded"},
		{name: "timeout-paused", timeline: "scale-paused", before: 200 * ms, timeout: 5 * s, want: "degraded Misconfigured"},

		{name: "watch", timeline: "deploy-first", watch: 30 * s, want: "healthy"},
		{name: "watch-outlasts-timeout", timeline: "deploy-first", timeout: 10 * s, watch: 30 * s, want: "healthy"},
		{name: "watch-exits-once", timeline: "watch-exits-once", watch: 6 * s, want: "healthy"},
		{name: "watch-most-exit", timeline: "watch-most-exit", before: 13191 * ms, watch: 15 * s, want: "down CrashLoop"},
		{name: "watch-outlasts-liveness", timeline: "liveness-fails-once", watch: 1 * s, want: "healthy"},
		{name: "watch-liveness-kills", timeline: "watch-liveness", watch: 8 * s, want: "degraded LivenessFailed"},

		{name: "others-change-template", timeline: "deploy-template-changed", want: "degraded Interrupted"},
		{name: "others-remove", timeline: "deploy-removed", want: "down Interrupted"},
		{name: "others-scale-to-zero", timeline: "deploy-scaled-to-zero", want: "down Interrupted"},
		{name: "others-restart", timeline: "restarted-by-others", want: "healthy"},
		{name: "others-delete-pod", timeline: "deploy-pod-deleted", want: "healthy"},
		{name: "autoscaled", timeline: "deploy-autoscaled", want: "healthy"},
		{name: "idled", timeline: "idled-in-rollout", want: "stopped"},

		{name: "no-such-deployment", timeline: "deploy-secret-refused", from: 1 * s, want: "down NotFound"},
		{name: "pods-forbidden", timeline: "deploy-first", forbidden: []string{"pods"}, want: "error"},
		{name: "autoscalers-forbidden", timeline: "idled-in-rollout", forbidden: []string{"horizontalpodautoscalers"}, want: "down Interrupted"},
		{name: "evidence-forbidden", timeline: "deploy-never-ready", before: 10060 * ms, forbidden: []string{"events", "log"}, want: "down ReadinessFailed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			got, progress, ended := c.play(t)
			compareWithGolden(t, "wait-"+c.name, strings.Join(progress, "")+stamped(ended, "answer")+got.describe())
		})
	}
}

// check reconnects after random pauses, so the moment of the verdict has bounds, and the progress is left out.
func TestAReplayOfAWaitThroughAnOutageHasItsVerdictInTime(t *testing.T) {
	for _, c := range []struct {
		waitCase
		earliest, latest time.Duration
	}{
		{waitCase{name: "outage", timeline: "deploy-outage", want: "healthy"}, 25 * s, 32 * s},
		{waitCase{name: "outage-in-watch", timeline: "outage-in-watch", watch: 6 * s, want: "healthy"}, 58 * s, 65 * s},
		{waitCase{name: "outage-never-ends", timeline: "deploy-outage", before: 15 * s, want: "unreachable"}, 120 * s, 130 * s},
		{waitCase{name: "outage-outlasts-timeout", timeline: "deploy-outage", before: 15 * s, timeout: 10 * s, want: "unreachable"}, 10 * s, 16 * s},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			got, progress, ended := c.play(t)
			if ended < c.earliest || ended > c.latest {
				t.Errorf("the verdict came at %s, and should come from %s to %s:\n%s", ended, c.earliest, c.latest, strings.Join(progress, ""))
			}
			compareWithGolden(t, "wait-"+c.name, got.describe())
		})
	}
}
