package check_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/check"
)

func TestAReplayOfWhatHasNoPodsHasItsVerdictAtEachLook(t *testing.T) {
	playLooks(t, []looksAt{
		{recording: "services", looks: []oneLook{
			{"end", "", "idle stopped, web healthy, db healthy, odd-number healthy (PortUndeclared), wrong-name down Misconfigured, wrong-selector down Misconfigured"},
			{"end", "svc alias by-name headless idle manual one-member", "alias healthy, by-name healthy, headless healthy, idle healthy, manual healthy, one-member healthy"},
		}},
		{recording: "ingresses", looks: []oneLook{
			{"end", "ing", "by-name healthy, no-class down Misconfigured, no-port down Misconfigured, no-secret down Misconfigured, no-service down Misconfigured, sound healthy"},
		}},
		{recording: "claims", looks: []oneLook{
			{"applied+2s", "pvc", "bound healthy, lazy healthy, no-class rolling, unserved rolling"},
			{"end+10m", "", "no-class down Misconfigured, unserved down Misconfigured"},
		}},
		{recording: "claims", as: "events-expired", alter: without("events"), looks: []oneLook{
			{"end+2h", "pvc bound lazy no-class", "bound healthy, lazy healthy, no-class down Misconfigured"},
		}},
		{recording: "autoscalers-and-budgets", looks: []oneLook{
			{"end", "hpa,pdb", "idle healthy, no-target down Misconfigured, web healthy (NoMetrics), loose healthy, tight healthy (NoEviction)"},
		}},
		{recording: "conditions", looks: []oneLook{
			{"reported", "queues", "late rolling, silent healthy, stalled down Misconfigured, unready rolling"},
			{"end+3m", "queue.example.com configmap/go configmap/absent", "absent down NotFound, go healthy, late healthy, silent healthy, stalled down Misconfigured, unready down Misconfigured"},
			{"end", "", ""},
		}},
	})
}

func TestAReplayOfWhatHasNoPodsEndsEachWaitInTime(t *testing.T) {
	playWaits(t, []waitFor{
		{name: "service-before-its-pods", recording: "services", from: "services", args: "svc/by-name", want: "by-name healthy", notBefore: "services+2s", by: "applied+1s"},
		{name: "service-selects-nothing", recording: "services", from: "applied", args: "deploy/idle svc/wrong-selector",
			want: "idle stopped, wrong-selector down Misconfigured", notBefore: "applied+10s", by: "applied+12s"},
		{name: "ingress-lacks-secret", recording: "ingresses", from: "end", args: "ing no-secret sound", want: "no-secret down Misconfigured, sound healthy", notBefore: "end+10s", by: "end+12s"},
		{name: "ingress-for-a-viewer", recording: "ingresses", from: "end", args: "ing no-class no-secret", forbidden: []string{"secrets", "ingressclasses"},
			want: "no-class healthy, no-secret healthy", by: "end+1s"},
		{name: "claims-sound", recording: "claims", from: "applied", args: "pvc bound lazy", want: "bound healthy, lazy healthy", by: "applied+2s"},
		{name: "claim-for-a-viewer", recording: "claims", from: "applied", args: "pvc/no-class", forbidden: []string{"storageclasses"},
			want: "no-class down Misconfigured", notBefore: "applied+10s", by: "applied+12s"},
		{name: "claim-unserved", recording: "claims", from: "applied", args: "pvc/unserved", want: "unserved down Misconfigured", notBefore: "applied+20s", by: "applied+3m"},
		{name: "autoscaler-lacks-target", recording: "autoscalers-and-budgets", from: "applied", args: "hpa/no-target", want: "no-target down Misconfigured", notBefore: "applied+10s", by: "applied+12s"},
		{name: "conditions-late", recording: "conditions", from: "applied", args: "queue/late", want: "late healthy", notBefore: "reported+12s", by: "end+1s"},
		{name: "conditions-silent", recording: "conditions", from: "applied", args: "queue/silent", want: "silent healthy", notBefore: "applied+10s", by: "applied+11s"},
		{name: "conditions-stalled", recording: "conditions", from: "applied", args: "queue/stalled", want: "stalled down Misconfigured", by: "reported+1s"},
		{name: "conditions-unready", recording: "conditions", from: "applied", args: "queue/unready", want: "unready down Misconfigured", notBefore: "applied+2m", by: "reported+2m2s"},
		{name: "conditions-timeout", recording: "conditions", from: "applied", args: "queue/unready", timeout: 20 * s, want: "unready down Misconfigured", notBefore: "applied+20s", by: "applied+22s"},
	})
}

func TestAReplayOfAWaitThatSeesNothingIsNoSuccess(t *testing.T) {
	r := loadRecording(t, "conditions", nil)
	observe(t, r.Timeline, r.moment(t, "end"), []string{"queues"}, func(ctx context.Context, cluster *check.Cluster) {
		if report, err := cluster.Wait(ctx, r.target(t, "queue/stalled"), check.WaitOptions{}); !errors.Is(err, check.ErrNothingFound) || !strings.Contains(err.Error(), "you may not list queues") {
			t.Errorf("got %v, %v", report, err)
		}
	})
}

func TestAReplayOfAJobThatHasExpiredOnlyWarns(t *testing.T) {
	r := loadRecording(t, "conditions", nil)
	target := r.target(t, "job/gone")
	target.Refs[0].Expires = true
	observe(t, r.Timeline, r.moment(t, "end"), nil, func(ctx context.Context, cluster *check.Cluster) {
		report, err := cluster.Wait(ctx, target, check.WaitOptions{})
		if err != nil || len(report.Items) != 1 || report.Items[0].Unwell() || len(report.Items[0].Warnings) != 1 {
			t.Errorf("got %v, %v", report, err)
		}
	})
}
