package check_test

import (
	"context"
	"flag"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/test/replay"
)

var starts = flag.Int("starts", 5, "at about how many moments of each sound recording a wait begins")

// soundPart is what has nothing wrong with it in a recording, from a moment on.
type soundPart struct{ recording, from, args string }

func soundParts() []soundPart {
	return []soundPart{
		{"paused", "start", "deploy/unchanged"},
		{"paused", "resumed", ""},
		{"given-up", "mended", ""},
		{"given-up-and-back", "back", ""},
		{"recreated", "start", ""},
		{"recreated-past-finalizer", "start", "ds"},
		{"recreated-past-finalizer", "held+1s", ""},
		{"slow-by-design", "applied", ""},
		{"sets-sound", "applied", ""},
		{"statefulset-strategies", "start", ""},
		{"statefulset-mended", "deleted", ""},
		{"daemonset-and-back", "start", "ds/by-hand"},
		{"bare-pods", "applied", "pod/done"},
		{"job-ignores", "applied", ""},
		{"job-takes-turns", "applied", ""},
		{"job-sidecars", "applied", "job native pair polite"},
		{"job-spares-index", "failed-once+10s", ""},
		{"job-suspended", "applied", ""},
		{"cronjob-recovers", "applied", "cronjob suspended yearly"},
		{"services", "applied", "svc by-name by-number headless idle alias manual one-member odd-number"},
		{"claims", "applied", "pvc bound lazy"},
		{"autoscalers-and-budgets", "applied", "hpa/web hpa/idle pdb"},
		{"chart-sound", "applied", ""},
		{"chart-with-cronjobs", "applied", "cronjob/forgetful job/migrate"},
	}
}

// moments returns each millisecond from a moment on in which something has changed, and each second between.
func (r recording) moments(t *testing.T, from string) []time.Duration {
	var all []time.Duration
	for at := r.moment(t, from); at < r.moment(t, "end"); at += s {
		all = append(all, at)
	}
	for _, step := range r.Steps {
		if at := time.Duration(step.At) * ms; at >= all[0] && step.Change.Resource != "events" {
			all = append(all, at)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestAReplayOfWhatIsSoundRaisesNoAlarmAtAnyLook(t *testing.T) {
	for _, c := range soundParts() {
		t.Run(c.recording, func(t *testing.T) {
			t.Parallel()
			r := loadRecording(t, c.recording)
			moments, target := r.moments(t, c.from), r.target(t, c.args)
			observe(t, r.Timeline, moments[0], nil, func(ctx context.Context, cluster *check.Cluster) {
				for _, at := range moments {
					time.Sleep(time.Until(r.Start.Add(at + ms/2)))
					if report, err := cluster.Look(ctx, target); err != nil || len(report.Items) == 0 || slices.ContainsFunc(report.Items, check.Item.Unwell) {
						t.Errorf("at %s:\n%s", at, answer{report, err}.describe())
						return
					}
				}
			})
		})
	}
}

func TestAReplayOfWhatIsSoundSettlesWheneverAWaitBegins(t *testing.T) {
	for _, c := range soundParts() {
		t.Run(c.recording, func(t *testing.T) {
			t.Parallel()
			r := loadRecording(t, c.recording)
			moments, target := r.moments(t, c.from), r.target(t, c.args)
			for some := range slices.Chunk(moments, max(len(moments) / *starts, 1)) {
				var got answer
				observe(t, r.Timeline, some[0], nil, func(ctx context.Context, cluster *check.Cluster) {
					got.report, got.err = cluster.Wait(ctx, target, check.WaitOptions{})
				})
				if items := got.report.Items; got.err != nil || slices.ContainsFunc(items, check.Item.Unwell) || slices.ContainsFunc(items, check.Item.Unsettled) {
					t.Fatalf("from %s:\n%s", some[0], got.describe())
				}
			}
		})
	}
}

// Each kind has a watch of its own, so a pod may be known before its owner, or an owner's status before its pods.
func TestAReplayOfAWaitHasTheSameItemsWhicheverWatchIsLate(t *testing.T) {
	for _, c := range []soundPart{
		{"chart-sound", "applied", ""}, {"chart-comes-late", "applied", ""}, {"chart-changes", "applied", ""}, {"chart-tidies-up", "applied", "deploy/web job/migrate"},
		{"given-up", "mended", ""}, {"given-up-and-back", "back", ""}, {"statefulset-strategies", "changed", ""}, {"daemonset-and-back", "back", ""},
	} {
		t.Run(c.recording, func(t *testing.T) {
			t.Parallel()
			r := loadRecording(t, c.recording)
			target := r.target(t, c.args)
			wait := func(late ...string) (got answer) {
				delays := map[string]time.Duration{}
				for _, resource := range late {
					delays[resource] = 2 * s
				}
				replay.ObserveLate(t, r.Timeline, delays, r.moment(t, c.from), func(ctx context.Context, config *rest.Config) {
					var cluster *check.Cluster
					if cluster, got.err = check.Connect(config); got.err == nil {
						got.report, got.err = cluster.Wait(ctx, target, check.WaitOptions{})
					}
				})
				return got
			}
			want := wait().byName()
			for _, late := range [][]string{{"pods"}, {"replicasets"}, {"deployments", "statefulsets", "daemonsets", "jobs"}} {
				if got := wait(late...); got.byName() != want {
					t.Errorf("with %s late:\n got %s\nwant %s\n%s", late, got.byName(), want, got.describe())
				}
			}
		})
	}
}
