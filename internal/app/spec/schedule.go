package spec

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // podsvc's image has no files of the time zones.

	"github.com/robfig/cron/v3"
)

const (
	defaultTimeZone = "UTC"
	maxSchedule     = 1000
	// maxCronJobName leaves space for what Kubernetes appends to name each Job.
	maxCronJobName = 52
)

// timeZoneName leaves out what would make the name a path to any other file.
var timeZoneName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_+-]{0,13}(/[A-Za-z0-9][A-Za-z0-9_+-]{0,13}){0,2}$`)

// readSchedule reads that of a release's process, and reports whether it has one.
func readSchedule(o *object, w *Workload) bool {
	schedule, zone := o.get("schedule"), o.get("time_zone")
	if schedule.absent() {
		if own := o.member("time_zone"); !own.absent() {
			own.fail("needs a schedule")
		}
		return false
	}
	w.Schedule, w.TimeZone = strings.Join(strings.Fields(schedule.text()), " "), cmp.Or(zone.trimmedText(), defaultTimeZone)
	if len(w.Schedule) > maxSchedule {
		schedule.fail("must be at most %d bytes", maxSchedule)
	} else if strings.Contains(w.Schedule, "TZ") {
		schedule.fail("must not name a time zone; that goes into time_zone")
	} else if _, err := cron.ParseStandard(w.Schedule); err != nil {
		schedule.fail(`must be in cron's syntax, with the minute, hour, day of the month, month and day of the week (0 for Sunday), as in "30 2 * * 1-5": %.100s`, err)
	}
	if !isTimeZone(w.TimeZone) {
		zone.fail(`must be the name of a time zone, such as "Europe/Berlin"`)
	}
	if longest := maxCronJobName - len(w.Namespace) - len("-"); len(w.AppType) > longest {
		o.fail("has too long a name for a schedule: a CronJob's name, <namespace>-<app_type>, may have %d characters, which leaves %d", maxCronJobName, max(longest, 0))
	}
	// Those at the top are for the other processes.
	for _, key := range []string{"replicas", "healthcheck", "drain_seconds", "routable"} {
		if own := o.member(key); !own.empty() && (key != "routable" || own.boolean(false)) {
			own.fail("is not for a process with a schedule, which has no replicas, probes or drain")
		}
	}
	return true
}

func isTimeZone(name string) bool {
	if !timeZoneName.MatchString(name) || strings.EqualFold(name, "Local") {
		return false
	}
	_, err := time.LoadLocation(name)
	return err == nil
}

// Running returns the processes that are always running.
func (r Release) Running() []Workload { return r.processesWith(false) }

// Scheduled returns the others.
func (r Release) Scheduled() []Workload { return r.processesWith(true) }

func (r Release) processesWith(schedule bool) (processes []Workload) {
	for _, process := range r.Processes {
		if (process.Schedule != "") == schedule {
			processes = append(processes, process)
		}
	}
	return processes
}
