package spec

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func clock(members string) string { return `"processes": {"clock": {` + members + `}}` }

func TestAWrongScheduleNamesItsField(t *testing.T) {
	const daily = `"schedule": "@daily", `
	for members, field := range map[string]string{
		`"schedule": "every day"`:             "schedule",
		`"schedule": "* * * *"`:               "schedule",
		`"schedule": "0 * * * * *"`:           "schedule",
		`"schedule": "60 * * * *"`:            "schedule",
		`"schedule": "TZ=UTC"`:                "schedule",
		`"schedule": "CRON_TZ=UTC 0 * * * *"`: "schedule",
		`"schedule": ["@daily"]`:              "schedule",
		`"schedule": "` + strings.Repeat("1,", maxSchedule) + `1 * * * *"`: "schedule",
		`"time_zone": "UTC"`:                  "time_zone",
		daily + `"time_zone": "Mars/Olympus"`: "time_zone",
		daily + `"time_zone": "Local"`:        "time_zone",
		daily + `"time_zone": "../UTC"`:       "time_zone",
		daily + `"replicas": 0`:               "replicas",
		daily + `"drain_seconds": 5`:          "drain_seconds",
		daily + `"routable": true`:            "routable",
		daily + `"restartPolicy": "Always"`:   "restartPolicy",
		daily + `"run_timeout": 0`:            "run_timeout",
		daily + `"healthcheck": {"livenessProbe": {"tcpSocket": {"port": 1}}}`: "healthcheck",
	} {
		t.Run(fmt.Sprintf("%.60s", members), func(t *testing.T) {
			wantFields(t, second(readRelease(clock(members))), "processes.clock."+field)
		})
	}
}

func TestAScheduledTypesNameMustFitACronJob(t *testing.T) {
	scheduled := func(name string) error {
		return second(readRelease(`"processes": {"` + name + `": {"schedule": "@daily"}}`))
	}
	longest := strings.Repeat("x", 52-len("shop-"))
	wantEqual(t, nil, scheduled(longest))
	wantFields(t, scheduled(longest+"x"), "processes."+longest+"x")
}

func TestOnlyAProcessOfAReleaseHasASchedule(t *testing.T) {
	wantFields(t, second(readRelease(`"processes": {"web": {}}, "release_command": {"args": ["go"], "schedule": "@daily"}`)), "release_command.schedule")
}

func TestAScheduledProcessLeavesWhatStandsAtTheTopForTheOthers(t *testing.T) {
	r := must(readRelease(`"envs": {"PORT": 80}, "replicas": 3, "routable": true, "drain_seconds": 9, "restartPolicy": "Always", "strategy": "recreate", "args": ["top"],
		"processes": {"web": {}, "clock": {"schedule": " 30  2 * * 1-5 "}}`))
	wantEqual(t, []int{1, 1}, []int{len(r.Scheduled()), len(r.Running())})
	w := r.Scheduled()[0]
	wantEqual(t, []any{"clock", "30 2 * * 1-5", "UTC", corev1.RestartPolicyNever, []string{"top"}}, []any{w.AppType, w.Schedule, w.TimeZone, w.RestartPolicy, w.Args})
	if w.Replicas != nil || w.Probes.Readiness != nil || w.Drain != 0 || w.Recreate || *r.Running()[0].Replicas != 3 {
		t.Errorf("the processes are %s", Encode(r.Processes))
	}
}

func TestAVersionWithAnotherScheduleIsAnotherRelease(t *testing.T) {
	stored := must(ReadStoredRelease("shop", must(readRelease(clock(`"schedule": "0 2 * * *"`))).Request()))
	for members, same := range map[string]bool{
		`"schedule": "0  2 * * *", "time_zone": "UTC", "run_timeout": 1200`: true, `"schedule": "0 3 * * *"`: false, ``: false,
		`"schedule": "0 2 * * *", "time_zone": "Asia/Tokyo"`: false, `"schedule": "0 2 * * *", "run_timeout": 60`: false,
	} {
		if difference := must(readRelease(clock(members))).Difference(stored); (difference == "") != same {
			t.Errorf("with %s, the difference is %q", members, difference)
		}
	}
}

func TestATimeZoneAloneChangesABaseThatHasASchedule(t *testing.T) {
	moved := func(base string) (Release, error) {
		changes := must(changesOf(clock(`"time_zone": "Asia/Tokyo"`))).Changes
		return AllowAll.Merge("shop", NewBase(must(readRelease(clock(base))).Sent, nil), changes, nil)
	}
	process := must(moved(`"schedule": "0 2 * * *"`)).Processes[0]
	wantEqual(t, []string{"0 2 * * *", "Asia/Tokyo"}, []string{process.Schedule, process.TimeZone})
	wantFields(t, second(moved(``)), "processes.clock.time_zone")
	wantFields(t, second(changesOf(clock(`"time_zone": "Mars/Olympus"`))), "processes.clock.time_zone")
}
