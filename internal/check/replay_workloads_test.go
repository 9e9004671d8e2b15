package check_test

import "testing"

func TestAReplayOfAppliedWorkloadsHasItsVerdictAtEachLook(t *testing.T) {
	playLooks(t, []looksAt{
		{recording: "paused", looks: []oneLook{
			{"paused", "", "new down Misconfigured, unchanged healthy, web degraded Misconfigured"},
			{"resumed", "", "new rolling, unchanged healthy, web rolling"},
			{"end", "", "new healthy, unchanged healthy, web healthy"},
		}},
		{recording: "given-up", looks: []oneLook{{"broken+8s", "", "web rolling"}, {"given-up", "", "web degraded ReadinessFailed"}, {"mended", "", "web rolling"}, {"end", "", "web healthy"}}},
		{recording: "given-up-and-back", looks: []oneLook{{"start", "", "web down ReadinessFailed"}, {"back", "", "web rolling"}, {"end", "", "web healthy"}}},
		{recording: "given-up-too-soon", looks: []oneLook{{"given-up", "", "web down ReadinessFailed"}, {"end", "", "web healthy"}}},
		{recording: "recreated", as: "dead-node", alter: frozenAt("stopping"), looks: []oneLook{{"stopping+15s", "", "web rolling"}, {"stopping+30s", "", "web down TerminationStuck"}}},
		{recording: "recreated-past-finalizer", looks: []oneLook{{"held", "", "web down TerminationStuck, agent healthy"}, {"end", "", "web healthy, agent healthy"}}},
		{recording: "slow-by-design", looks: []oneLook{{"past-default", "", "meshed rolling, patient rolling"}, {"end", "", "meshed healthy, patient healthy"}}},
		{recording: "slow-by-design", as: "never-ready", alter: frozenAt("past-default"), looks: []oneLook{
			{"applied+7m", "", "meshed down StartupFailed, patient rolling"}, {"applied+16m", "deploy/patient", "patient down ReadinessFailed"},
		}},
		{recording: "sets-sound", looks: []oneLook{
			{"applied", "", "db rolling, agent rolling, nowhere stopped, bare rolling, migrate running"},
			{"end+24h", "", "db healthy, agent healthy, nowhere stopped, bare healthy, migrate healthy"},
		}},
		{recording: "chart-sound", as: "no-controllers", alter: withNoControllers, looks: []oneLook{
			{"applied+1m", "deploy/web sts ds job", "web rolling, db rolling, agent rolling, migrate running"},
			{"applied+3m", "deploy/web sts ds job", "web down TimedOut, db down TimedOut, agent down TimedOut, migrate down TimedOut"},
		}},
		{recording: "sets-in-full-quota", looks: []oneLook{
			{"applied", "", "db rolling, agent rolling, bare rolling, migrate running"}, {"end", "", "db down QuotaExceeded, agent down QuotaExceeded, bare down QuotaExceeded, migrate down QuotaExceeded"},
		}},
		{recording: "sets-in-full-quota", as: "events-expired", alter: without("events"), looks: []oneLook{
			{"end+1h", "", "db down TimedOut, agent down TimedOut, bare down QuotaExceeded, migrate down TimedOut"},
		}},
		{recording: "sets-against-policy", looks: []oneLook{{"end", "", "db down Rejected, agent down Rejected, bare down Rejected, migrate down Rejected"}}},
		{recording: "statefulset-mended", looks: []oneLook{
			{"broken", "", "db degraded ImageNotFound, loose degraded ImageNotFound"},
			{"stuck", "", "db degraded ImageNotFound, loose healthy"}, {"end", "", "db healthy, loose healthy"},
		}},
		{recording: "statefulset-strategies", looks: []oneLook{
			{"changed", "", "by-hand healthy, db rolling, partitioned rolling"}, {"end+24h", "", "by-hand healthy, db healthy, partitioned healthy"},
		}},
		{recording: "statefulset-held", looks: []oneLook{{"changed+5s", "", "db rolling"}, {"end", "", "db down TerminationStuck"}}},
		{recording: "statefulset-shrinks", looks: []oneLook{{"changed+5s", "", "db rolling"}, {"end", "", "db degraded TerminationStuck"}}},
		{recording: "daemonset-and-back", looks: []oneLook{
			{"broken", "", "agent degraded ImageNotFound, by-hand healthy, plain down ImageNotFound"}, {"end+24h", "", "agent healthy, by-hand healthy, plain healthy"},
		}},
		{recording: "bare-pods", looks: []oneLook{
			{"applied", "", "done running, failed running, held rolling, slow rolling"},
			{"settled", "", "done healthy, failed down NonZeroExit, held healthy, slow healthy"},
			{"deleted+8s", "pod held slow", "held rolling, slow rolling"}, {"end", "", "done healthy, failed down NonZeroExit, held down TerminationStuck"},
		}},
	})
}

func TestAReplayOfAppliedWorkloadsEndsEachWaitInTime(t *testing.T) {
	playWaits(t, []waitFor{
		{name: "paused", recording: "paused", from: "paused", want: "new down Misconfigured, unchanged healthy, web degraded Misconfigured", by: "paused+1s"},
		{name: "given-up", recording: "given-up", alter: frozenAt("given-up"), from: "broken", want: "web degraded ReadinessFailed", notBefore: "broken+9s", by: "given-up+1s"},
		{name: "given-up-and-mended", recording: "given-up", from: "mended", want: "web healthy", by: "end"},
		{name: "given-up-and-back", recording: "given-up-and-back", from: "back", want: "web healthy", by: "end"},
		{name: "recreated", recording: "recreated", from: "changed", want: "web healthy", notBefore: "changed+15s", by: "end"},
		{name: "recreated-on-dead-node", recording: "recreated", alter: frozenAt("stopping"), from: "changed", want: "web down TerminationStuck", notBefore: "changed+23s", by: "changed+27s"},
		{name: "recreated-behind-finalizer", recording: "recreated-past-finalizer", from: "changed", want: "web down TerminationStuck, agent healthy", notBefore: "changed+10s", by: "held"},
		// Two of its four pods may be away at once, so it has two batches of about two minutes each.
		{name: "in-halves", recording: "in-halves", from: "changed", want: "web degraded ReadinessFailed", notBefore: "changed+4m", by: "changed+6m"},
		{name: "slow-by-design", recording: "slow-by-design", from: "applied", want: "meshed healthy, patient healthy", notBefore: "past-default", by: "end+10s"},
		{name: "progress-deadline", recording: "slow-by-design", alter: frozenAt("past-default"), from: "applied", args: "deploy/patient",
			want: "patient down ReadinessFailed", notBefore: "applied+15m", by: "applied+15m1s"},
		{name: "sets-sound", recording: "sets-sound", from: "applied", want: "db healthy, agent healthy, nowhere stopped, bare healthy, migrate healthy", by: "end"},
		{name: "no-controllers", recording: "chart-sound", alter: withNoControllers, from: "applied", args: "ds", want: "agent down TimedOut", notBefore: "applied+2m", by: "applied+3m"},
		{name: "replicaset-in-full-quota", recording: "sets-in-full-quota", from: "applied", args: "rs", want: "bare down QuotaExceeded", notBefore: "applied+10s", by: "end"},
		{name: "statefulset-in-full-quota", recording: "sets-in-full-quota", from: "applied", args: "sts", want: "db down QuotaExceeded", notBefore: "applied+10s", by: "end"},
		{name: "job-in-full-quota", recording: "sets-in-full-quota", from: "applied", args: "job", want: "migrate down QuotaExceeded", notBefore: "applied+10s", by: "end"},
		{name: "sets-against-policy", recording: "sets-against-policy", from: "applied", want: "db down Rejected, agent down Rejected, bare down Rejected, migrate down Rejected", by: "end"},
		{name: "statefulset-stranded", recording: "statefulset-mended", alter: frozenAt("stuck"), from: "mended", args: "sts/db", want: "db degraded ImageNotFound", by: "mended+2s"},
		{name: "parallel-statefulset-mended", recording: "statefulset-mended", from: "mended", args: "sts/loose", want: "loose healthy", by: "stuck"},
		{name: "statefulset-strategies", recording: "statefulset-strategies", from: "changed", want: "by-hand healthy, db healthy, partitioned healthy", notBefore: "changed+2s", by: "end"},
		{name: "statefulset-held", recording: "statefulset-held", from: "changed", want: "db down TerminationStuck", notBefore: "changed+10s", by: "end"},
		{name: "statefulset-shrinks", recording: "statefulset-shrinks", from: "changed", want: "db degraded TerminationStuck", notBefore: "changed+10s", by: "end"},
		{name: "daemonset-broken", recording: "daemonset-and-back", from: "changed", args: "ds/plain", want: "plain down ImageNotFound", by: "broken"},
		{name: "daemonset-and-back", recording: "daemonset-and-back", from: "back", want: "agent healthy, by-hand healthy, plain healthy", by: "end"},
		{name: "pod-completes", recording: "bare-pods", from: "applied", args: "pod/done", want: "done healthy", notBefore: "applied+3s", by: "settled+1s"},
		{name: "pod-fails", recording: "bare-pods", from: "applied", args: "pod/failed", want: "failed down NonZeroExit", by: "settled+1s"},
		{name: "pod-held", recording: "bare-pods", from: "deleted", args: "pod/held", want: "held down TerminationStuck", notBefore: "deleted+10s", by: "end"},
	})
}
