package display

import (
	"fmt"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

func (s *Screen) table(headings string, rows []row) {
	var head row
	for heading := range strings.SplitSeq(headings, ",") {
		head = append(head, span{heading, faint})
	}
	s.write(align(append([]row{head}, rows...))...)
}

func cell(text string) span { return span{text, plain} }

func readyOf(ready, desired int) span { return cell(fmt.Sprintf("%d/%d", ready, desired)) }

// App shows an app's processes, and then their problems.
func (s *Screen) App(app client.AppStatus) {
	if len(app.Processes) == 0 {
		s.Say("Nothing is deployed in %s.", app.Namespace)
		return
	}
	var rows []row
	for _, p := range app.Processes {
		ready := readyOf(p.Ready, p.Desired)
		if p.Schedule != "" {
			ready = cell("-")
		}
		rows = append(rows, row{cell(p.AppType), statusCell(p.Health), ready, cell(p.Version), cell(p.Image)})
	}
	s.table("PROCESS,HEALTH,READY,VERSION,IMAGE", rows)
	for _, p := range app.Processes {
		if p.Schedule != "" {
			s.Say("%s runs at %q in %s; last run: %s, next run: %s", p.AppType, p.Schedule, p.TimeZone, runTime(p.LastRun), runTime(p.NextRun))
		}
		if p.JobID != "" {
			s.Say("%s is being changed by job %s", p.AppType, p.JobID)
		}
	}
	for _, p := range app.Processes {
		if p.Problem != nil {
			s.failure(p.AppType+": ", *p.Problem)
		}
	}
}

func runTime(at time.Time) string {
	if at.IsZero() {
		return "none"
	}
	return at.Local().Format("2006-01-02 15:04 MST")
}

// Apps shows a line for each app.
func (s *Screen) Apps(apps []client.AppStatus) {
	if len(apps) == 0 {
		s.Say("There is no app that you may see.")
		return
	}
	var rows []row
	for _, app := range apps {
		var ready, desired int
		var types, problems []string
		for _, p := range app.Processes {
			ready, desired, types = ready+p.Ready, desired+p.Desired, append(types, p.AppType)
			if p.Problem != nil {
				problems = append(problems, p.AppType+": "+p.Problem.Reason)
			}
		}
		rows = append(rows, row{cell(app.Namespace), statusCell(app.Health), readyOf(ready, desired), cell(strings.Join(types, ",")), cell(strings.Join(problems, ", "))})
	}
	s.table("APP,HEALTH,READY,PROCESSES,PROBLEM", rows)
}

// Pods shows a line for each pod.
func (s *Screen) Pods(pods []client.Pod) {
	if len(pods) == 0 {
		s.Say("There are no such pods.")
		return
	}
	var rows []row
	for _, pod := range pods {
		var started, detail string
		if !pod.StartedAt.IsZero() {
			started = ago(pod.StartedAt)
		}
		switch {
		case pod.Problem != nil:
			detail = pod.Problem.Reason
		case pod.Reason != "":
			detail = pod.Reason
		case pod.LastExit != nil:
			detail = fmt.Sprint("last exit code ", pod.LastExit.Code)
		}
		rows = append(rows, row{
			cell(pod.Name), cell(pod.AppType), statusCell(pod.State), cell(pod.Version), cell(fmt.Sprint(pod.Restarts)), cell(started), cell(pod.Node), cell(detail),
		})
	}
	s.table("POD,PROCESS,STATE,VERSION,RESTARTS,STARTED,NODE,DETAIL", rows)
}

// Releases shows an app's history.
func (s *Screen) Releases(releases []client.PastRelease) {
	if len(releases) == 0 {
		s.Say("No release has succeeded yet.")
		return
	}
	var rows []row
	for _, r := range releases {
		rows = append(rows, row{versionCell(r.Version, r.Current, r.Abandoned), cell(ago(r.LastReleasedAt)), cell(r.LastReleasedBy), cell(r.Image), cell(r.Summary)})
	}
	s.table("VERSION,RELEASED,BY,IMAGE,SUMMARY", rows)
}

// Jobs shows a line for each job.
func (s *Screen) Jobs(jobs []client.Job) {
	if len(jobs) == 0 {
		s.Say("There are no such jobs.")
		return
	}
	var rows []row
	for _, job := range jobs {
		var detail string
		switch {
		case job.Error != nil:
			detail = job.Error.Reason
		case job.Cancel != nil && !job.Status.Finished():
			detail = "canceling"
		case job.Status == client.JobStatusRunning:
			detail = job.Stage
		}
		rows = append(rows, row{cell(job.ID), cell(title(job)), statusCell(job.Status), cell(ago(job.CreatedAt)), cell(detail)})
	}
	s.table("ID,JOB,STATUS,CREATED,DETAIL", rows)
}
