package check_test

import "testing"

func TestAReplayOfAppliedJobsHasItsVerdictAtEachLook(t *testing.T) {
	const failing = "cronjob failures-kept kept none-kept"
	playLooks(t, []looksAt{
		{recording: "job-ignores", looks: []oneLook{{"failed-thrice", "", "migrate running"}, {"end", "", "migrate healthy"}}},
		{recording: "job-takes-turns", looks: []oneLook{{"first-turn", "", "shards running"}, {"between", "", "shards running"}, {"end", "", "shards healthy"}}},
		{recording: "job-sidecars", looks: []oneLook{
			{"applied+20s", "job/proxied", "proxied running"},
			{"one-left", "", "native healthy, pair running (ContainerLeft), polite healthy, proxied degraded Misconfigured"},
			{"end", "job/pair", "pair healthy"},
		}},
		// Between two tries, one look cannot tell that the next will succeed.
		{recording: "job-tries-again", looks: []oneLook{{"failed-once", "job/anew", "anew down NonZeroExit"}, {"failed-once+10s", "job/anew", "anew running"}, {"end", "", "anew healthy, in-place healthy"}}},
		{recording: "job-gives-up", looks: []oneLook{{"end+24h", "", "anew down NonZeroExit, by-policy down NonZeroExit, in-place down NonZeroExit, late down TimedOut"}}},
		{recording: "job-loses-index", looks: []oneLook{{"lost", "", "leader running, shards down NonZeroExit"}, {"end", "", "leader healthy, shards down NonZeroExit"}}},
		{recording: "job-spares-index", looks: []oneLook{{"failed-once", "", "shards down NonZeroExit"}, {"failed-once+10s", "", "shards running"}, {"end", "", "shards healthy"}}},
		{recording: "job-suspended", looks: []oneLook{
			{"suspended", "", "halted stopped, queued stopped"}, {"resumed", "", "halted running, queued running"}, {"end", "", "halted healthy, queued healthy"},
		}},

		{recording: "cronjob-recovers", looks: []oneLook{
			{"applied", "", "failures-kept healthy, kept healthy, none-kept healthy, suspended stopped, yearly healthy"},
			{"failed", failing, "failures-kept degraded NonZeroExit, kept degraded NonZeroExit, none-kept degraded NonZeroExit"},
			{"end", "", "failures-kept healthy, kept healthy, none-kept healthy, suspended stopped, yearly healthy"},
		}},
		{recording: "cronjob-without-jobs", looks: []oneLook{{"applied", "", "report healthy"}, {"refused", "", "report degraded QuotaExceeded"}, {"end", "", "report healthy"}}},
		{recording: "cronjob-in-full-quota", looks: []oneLook{{"end", "", "report degraded QuotaExceeded"}}},
		{recording: "cronjob-against-policy", looks: []oneLook{{"end", "", "report degraded Rejected"}}},
	})
}

func TestAReplayOfAppliedJobsEndsEachWaitInTime(t *testing.T) {
	playWaits(t, []waitFor{
		{name: "job-ignores", recording: "job-ignores", from: "applied", want: "migrate healthy", notBefore: "failed-thrice", by: "end"},
		{name: "job-takes-turns", recording: "job-takes-turns", from: "applied", want: "shards healthy", notBefore: "between", by: "end"},
		{name: "job-kept-open", recording: "job-sidecars", from: "applied", args: "job/proxied", want: "proxied degraded Misconfigured", notBefore: "applied+30s", by: "one-left"},
		{name: "job-ends-apart", recording: "job-sidecars", from: "applied", args: "job native pair polite", want: "native healthy, pair healthy, polite healthy", notBefore: "one-left", by: "end"},
		{name: "job-tries-again", recording: "job-tries-again", from: "applied", want: "anew healthy, in-place healthy", notBefore: "failed-once", by: "end"},
		{name: "job-gives-up", recording: "job-gives-up", from: "applied", args: "job/anew", want: "anew down NonZeroExit", notBefore: "applied+10s", by: "end"},
		{name: "job-gives-up-in-place", recording: "job-gives-up", from: "applied", args: "job/in-place", want: "in-place down CrashLoop", by: "end"},
		{name: "job-too-slow", recording: "job-gives-up", from: "applied", args: "job/late", want: "late down TimedOut", notBefore: "applied+6s", by: "applied+10s"},
		{name: "job-never-ends", recording: "job-takes-turns", alter: frozenAt("first-turn"), from: "applied", want: "shards degraded TimedOut", notBefore: "applied+20m", by: "applied+20m1s"},
		{name: "job-loses-index", recording: "job-loses-index", from: "applied", args: "job/shards", want: "shards down NonZeroExit", by: "lost+1s"},
		{name: "job-succeeds-without-index", recording: "job-loses-index", from: "applied", args: "job/leader", want: "leader healthy", notBefore: "lost", by: "end"},
		{name: "job-spares-index", recording: "job-spares-index", from: "applied", want: "shards healthy", notBefore: "failed-once", by: "end"},
		{name: "job-suspended", recording: "job-suspended", from: "suspended", want: "halted stopped, queued stopped", by: "suspended+1s"},

		{name: "cronjob-failed-before", recording: "cronjob-recovers", from: "failed", args: "cronjob kept none-kept",
			want: "kept healthy (NonZeroExit), none-kept healthy (NonZeroExit)", by: "failed+1s"},
		{name: "cronjob-in-a-run", recording: "cronjob-recovers", from: "next-run", args: "cronjob/kept", want: "kept healthy (NonZeroExit)", by: "next-run+1s"},
		{name: "cronjob-refused-before", recording: "cronjob-without-jobs", from: "refused", want: "report healthy (QuotaExceeded)", by: "refused+1s"},
	})
}
