package rights

import (
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

type types = map[string]history.Template

func TestAReleaseTakesTheRightsToWhatItWritesAndRemoves(t *testing.T) {
	release := func(process spec.Workload, prune bool) spec.Release {
		return spec.Release{Processes: []spec.Workload{process}, Prune: prune}
	}
	web, clock, scheduledClock := spec.Workload{AppType: "web"}, spec.Workload{AppType: "clock"}, spec.Workload{AppType: "clock", Schedule: "@daily"}
	running, scheduled, both := types{"clock": {}}, types{"clock": {Scheduled: true}}, types{"clock": {AlsoScheduled: true}}
	writing, pruning := []string{CreateCronJobs, UpdateCronJobs, DeleteCronJobs}, []string{DeletePods, DeleteDeployments}
	for name, c := range map[string]struct {
		release spec.Release
		live    types
		want    []string
	}{
		"no schedule":                      {release(clock, false), running, nil},
		"a new schedule":                   {release(scheduledClock, false), nil, writing},
		"the same schedule":                {release(scheduledClock, false), scheduled, writing},
		"a schedule is left":               {release(web, false), scheduled, nil},
		"a schedule is pruned":             {release(web, true), scheduled, append(pruning, DeleteCronJobs)},
		"no schedule is there to prune":    {release(web, true), running, pruning},
		"a type loses its schedule":        {release(clock, false), scheduled, []string{DeleteCronJobs}},
		"a type gets a schedule":           {release(scheduledClock, false), running, slices.Concat(pruning, writing)},
		"a type that is both is left":      {release(web, false), both, nil},
		"a type that is both is pruned":    {release(web, true), both, append(pruning, DeleteCronJobs)},
		"a type that is both is to run on": {release(clock, false), both, []string{DeleteCronJobs}},
		"a type that is both is scheduled": {release(scheduledClock, false), both, slices.Concat(pruning, writing)},
	} {
		needed := ToRelease(c.release, c.live)
		if got := Lacking(needed, ToRelease(spec.Release{}, nil)); !slices.Equal(got, c.want) {
			t.Errorf("%s: it takes %q beyond any release's, want %q", name, got, c.want)
		}
		// The caller is asked for these when the job is accepted, in case the app changes before its turn.
		if unasked := Lacking(needed, ToRelease(c.release, nil), OfAnyApp(c.release)); len(unasked) > 0 {
			t.Errorf("%s: OfAnyApp lacks %q", name, unasked)
		}
		if unasked := Lacking(needed, ToRelease(spec.Release{}, nil), OfAnyContent()); len(unasked) > 0 {
			t.Errorf("%s: OfAnyContent lacks %q", name, unasked)
		}
	}
}

func TestATerminationTakesTheRightToCronJobsOnlyIfItRemovesOne(t *testing.T) {
	live := types{"web": {}, "clock": {Scheduled: true}, "both": {AlsoScheduled: true}}
	for appType, want := range map[string][]string{"web": nil, "absent": nil, "clock": {DeleteCronJobs}, "both": {DeleteCronJobs}, "": {DeleteCronJobs}} {
		if got := ToTerminate(appType, live); !slices.Equal(got, want) {
			t.Errorf("for %q it takes %q, want %q", appType, got, want)
		}
	}
	if got := ToTerminate("", types{"web": {}}); got != nil {
		t.Errorf("for an app with no schedule it takes %q", got)
	}
}

func TestAJobIsRejectedForTheRightsThatItsCallerLacked(t *testing.T) {
	var job jobs.Record
	job.Rights, job.CallerRights = []string{CreateCronJobs}, []string{UpdateCronJobs}
	if err := Require(&job, []string{CreateCronJobs, UpdateCronJobs}); err != nil {
		t.Error(err)
	}
	err := Require(&job, []string{CreateCronJobs, DeleteCronJobs})
	if !judge.HasReason(err, judge.Rejected) || !strings.HasSuffix(judge.FailureOf(err).Message, ": "+DeleteCronJobs) {
		t.Errorf("got %v", err)
	}
}
