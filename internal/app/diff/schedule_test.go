package diff

import "testing"

func TestAPlanSaysWhatBecomesOfASchedule(t *testing.T) {
	clock := func(version, members string) Side { return sideOf(t, version, `"processes": {"clock": {`+members+`}}`) }
	const daily, update = `"schedule": "0 2 * * *"`, "the plan from v1 to v2: update clock"
	v1 := clock("v1", daily)
	wantLines(t, Between(v1, clock("v2", `"schedule": "0  2 * * *", "time_zone": "UTC"`), false), "the plan from v1 to v2: keep clock")
	wantLines(t, Between(v1, clock("v2", `"schedule": "@hourly"`), false), update, `clock changes schedule from "0 2 * * *" to "@hourly"`)
	wantLines(t, Between(v1, clock("v2", daily+`, "time_zone": "Asia/Tokyo", "run_timeout": 60`), false), update,
		`clock changes run_timeout from 1200 to 60, time_zone from "UTC" to "Asia/Tokyo"`)
	wantLines(t, Between(v1, clock("v2", ""), false), update,
		`clock changes run_timeout from 1200 to none, schedule from "0 2 * * *" to none, time_zone from "UTC" to none`)
	wantLines(t, Between(clock("v1", ""), clock("v2", daily), false), update,
		`clock changes run_timeout from none to 1200, schedule from none to "0 2 * * *", time_zone from none to "UTC"`)
}
