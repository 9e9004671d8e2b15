package durable

import (
	"slices"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// typesAfter is what an app must have once a job has ended.
type typesAfter struct {
	// schedules are as rig.App.Schedules describes them, and running are the versions of the Deployments.
	schedules, running, history []string
}

func (want typesAfter) check(app *rig.App) {
	app.T.Helper()
	got := typesAfter{app.Schedules(), app.Versions(), app.History()}
	if !slices.Equal(got.schedules, want.schedules) || !slices.Equal(got.running, want.running) || !slices.Equal(got.history, want.history) {
		app.T.Errorf("the app has %q, want %q", got, want)
	}
}

func scheduleScenarios() []scenario {
	const leapDay, night = " at " + rig.LeapDay, "30 2 29 2 *"
	v2, both := []string{"v2"}, []string{"v2", "v1"}
	return []scenario{
		{name: "schedule added", outcome: "succeeded", types: &typesAfter{[]string{"clock of v2" + leapDay}, v2, both},
			prepare: func(app *rig.App) rig.Request {
				app.Succeed(app.Release(alwaysRunning(app.ScheduledApp("v1"), "web")))
				return post("releases", alwaysRunning(app.ScheduledApp("v2", "clock"), "web"))
			}},
		{name: "schedule changed", outcome: "succeeded", types: &typesAfter{[]string{"clock of v2 at " + night}, nil, both},
			prepare: func(app *rig.App) rig.Request {
				app.Succeed(app.Release(app.ScheduledApp("v1", "clock")))
				r := app.ScheduledApp("v2")
				r.Processes["clock"] = client.Process{Schedule: night, TimeZone: "Europe/Berlin"}
				return post("releases", r)
			}},
		{name: "schedule pruned", outcome: "succeeded", types: &typesAfter{[]string{"clock of v2" + leapDay}, nil, both},
			prepare: func(app *rig.App) rig.Request {
				app.Succeed(app.Release(app.ScheduledApp("v1", "clock", "report")))
				r := app.ScheduledApp("v2", "clock")
				r.Prune = true
				return post("releases", r)
			}},
		{name: "schedule moved to another type", outcome: "succeeded", types: &typesAfter{[]string{"web of v2" + leapDay}, v2, both},
			prepare: func(app *rig.App) rig.Request {
				app.Succeed(app.Release(alwaysRunning(app.ScheduledApp("v1", "worker"), "web")))
				return post("releases", alwaysRunning(app.ScheduledApp("v2", "web"), "worker"))
			}},
		// Either new CronJob passes the dry run. Then clock is changed, mail is made, and report is refused.
		{name: "schedule refused", outcome: "QuotaExceeded", types: &typesAfter{[]string{"clock of v1" + leapDay}, nil, []string{"v1"}},
			prepare: func(app *rig.App) rig.Request {
				app.Succeed(app.Release(app.ScheduledApp("v1", "clock")))
				app.Limit("count/cronjobs.batch", "2")
				r := app.ScheduledApp("v2", "clock", "mail", "report")
				r.Grace.Quota = new(int32(1))
				return post("releases", r)
			}},
	}
}

func alwaysRunning(r client.Release, appType string) client.Release {
	r.Processes[appType] = client.Process{}
	return r
}
