package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/podsvc/podsvc/client"
)

// silenceLimit is how long plain progress may say nothing. Some CI systems end a step that stays silent.
const silenceLimit = 15 * time.Second

// Progress shows one job as it goes: on a terminal as a bar for each step, and otherwise as the lines of its log.
type Progress struct {
	screen *Screen
	// bars is false on a terminal that a command's own output is going to.
	bars bool
	// headed means that the heading has been written for good.
	headed   bool
	updates  int
	lastLine string
	saidAt   time.Time
}

// Progress begins to show a job. sharesTerminal means that others write to the terminal too, so that nothing can be redrawn.
func (s *Screen) Progress(job client.Job, sharesTerminal bool) *Progress {
	p := &Progress{screen: s, bars: s.IsTerminal() && !sharesTerminal, saidAt: time.Now()}
	s.pin(p.head(job))
	return p
}

// head writes the heading once. While podsvc has yet to choose the version, it returns the heading instead, to be redrawn with the bars.
func (p *Progress) head(job client.Job) (toRedraw []row) {
	if p.headed {
		return nil
	}
	heading := []row{{{title(job), bold}, {"  job " + job.ID, faint}}}
	if len(job.Meta) > 0 {
		heading = append(heading, row{{"  " + metaText(job.Meta), faint}})
	}
	if p.bars && job.Version == "" && len(job.Steps) == 1 && !job.Status.Finished() {
		return heading
	}
	p.headed = true
	p.screen.write(heading...)
	return nil
}

func title(job client.Job) string {
	details := slices.DeleteFunc([]string{job.Target, job.Version}, func(word string) bool { return word == "" || word == job.Kind })
	return strings.Join(append([]string{job.Kind, job.Namespace}, details...), " ")
}

// Update shows the job's present state, and the new lines of its log.
func (p *Progress) Update(job client.Job, log client.JobLog) {
	if p.bars {
		for _, line := range log.Items {
			p.lastLine = line.Message
		}
		p.updates++
		p.screen.pin(append(p.head(job), p.rows(job)...))
		return
	}
	if p.screen.IsTerminal() && job.Stage == "running" {
		return // The command's output speaks for itself.
	}
	for _, line := range log.Items {
		p.say(line.Time, line.Message)
	}
	if log.Waiting != "" && time.Since(p.saidAt) >= silenceLimit {
		p.say(time.Now(), log.Waiting)
	}
}

func (p *Progress) say(at time.Time, message string) {
	p.screen.write(row{{at.Local().Format(time.TimeOnly) + " ", faint}, {message, plain}})
	p.saidAt = time.Now()
}

// Close leaves the bars as they are.
func (p *Progress) Close() { p.screen.unpin() }

func (p *Progress) rows(job client.Job) []row {
	steps := job.Steps
	if len(steps) == 0 {
		steps = []client.Step{{
			Name: job.Kind, Status: client.StepStatus(job.Status), Stage: job.Stage, Progress: job.Progress,
			StartedAt: job.StartedAt, FinishedAt: job.FinishedAt,
		}}
	}
	width, height := p.screen.size()
	steps, hidden := mostImportant(steps, max(height-4, 1))
	var rows []row
	for _, step := range steps {
		rows = append(rows, p.stepRow(step, width))
	}
	rows = align(rows)
	if hidden > 0 {
		rows = append(rows, row{{fmt.Sprintf("  and %d more steps", hidden), faint}})
	}
	switch blocker := job.Progress.BlockedBy; {
	case job.Status.Finished():
	case job.Progress.WaitingFor != "":
		rows = append(rows, row{{"  waiting for job " + job.Progress.WaitingFor, faint}})
	case blocker != nil && job.Stage != "rolling_back":
		rows = append(rows, row{{"  " + blocker.Reason + ": " + blocker.Message, yellow}})
	default:
		rows = append(rows, row{{"  " + p.lastLine, faint}})
	}
	return rows
}

// mostImportant keeps at most limit steps, in order: first the failed ones, then the running ones.
func mostImportant(steps []client.Step, limit int) (kept []client.Step, hidden int) {
	rank := map[client.StepStatus]int{client.StepStatusFailed: -2, client.StepStatusRunning: -1}
	best := slices.SortedStableFunc(slices.Values(steps), func(a, b client.Step) int { return cmp.Compare(rank[a.Status], rank[b.Status]) })
	best = best[:min(limit, len(best))]
	kept = slices.DeleteFunc(slices.Clone(steps), func(step client.Step) bool {
		return !slices.ContainsFunc(best, func(other client.Step) bool { return other.Name == step.Name })
	})
	return kept, len(steps) - len(kept)
}

// stepRow fits a step into a terminal's width. The bar gives way first, then the time, and then the name.
func (p *Progress) stepRow(step client.Step, width int) row {
	const usualName, leastBar, mostBar = len("release_command"), 4, 24
	otherColumns, took := len("  "+"  "+"  rolling back"+"  10/10 "), ""
	if width >= otherColumns+usualName+leastBar+len("  1m30s") {
		otherColumns, took = otherColumns+len("  1m30s"), elapsed(step.StartedAt, step.FinishedAt)
	}
	status, pods := statusCell(step.Status), ""
	if step.Status == client.StepStatusRunning {
		status.text = strings.ReplaceAll(cmp.Or(step.Stage, status.text), "_", " ")
	}
	counted := step.Progress.Desired > 0 && step.Status != client.StepStatusSkipped &&
		!slices.Contains([]string{"run", "release_command", "verify_command"}, step.Name)
	if counted {
		pods = fmt.Sprintf("%d/%d", step.Progress.Ready, step.Progress.Desired)
	}
	barWidth := min(max(width-otherColumns-usualName, leastBar), mostBar)
	name := p.screen.truncate(step.Name, max(width-otherColumns-barWidth, usualName-1))

	var from, to int
	switch {
	case step.Status == client.StepStatusSucceeded:
		to = barWidth
	case step.Status == client.StepStatusRunning && (!counted || step.Progress.Ready >= step.Progress.Desired):
		// Nothing tells how far it has come, so the bar only shows that it is alive.
		from = p.updates % (barWidth - 1)
		to = from + 2
	case counted:
		to = barWidth * min(step.Progress.Ready, step.Progress.Desired) / step.Progress.Desired
	}
	full, empty := p.screen.glyph("█", "#"), p.screen.glyph("░", ".")
	if runewidth.StringWidth(full) > 1 {
		full, empty = "#", "."
	}
	bar := strings.Repeat(empty, from) + strings.Repeat(full, to-from) + strings.Repeat(empty, barWidth-to)
	return row{{"  " + name, plain}, {bar, status.style}, status, {pods, plain}, {took, faint}}
}
