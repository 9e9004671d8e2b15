package scheduler_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/test/replay"
)

var (
	moment        = regexp.MustCompile(` *@(-?\d+\.\d{3}s)`)
	rolloutPrefix = regexp.MustCompile(`^(rollout|canary):\S+`)
	deadlineMove  = regexp.MustCompile(`adding \d+s to the deadline, which is now \d+s`)
	timestamp     = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)
)

// tolerance is how far a moment may be off. podsvc retries after random pauses, so a replay with retries is not exact.
func tolerance(timeline *replay.Timeline) time.Duration {
	refused := func(s replay.Step) bool {
		return s.Write != nil && s.Write.Refused != 0 && s.Write.Refused != http.StatusNotFound
	}
	if hasOutage(timeline) || slices.ContainsFunc(timeline.Steps, refused) {
		return 6 * time.Second
	}
	return 0
}

func hasOutage(timeline *replay.Timeline) bool {
	return slices.ContainsFunc(timeline.Steps, func(s replay.Step) bool { return s.Outage != nil })
}

// describe gives a replay's result as the text of a golden file. "@" marks the time since the timeline's start.
func describe(timeline *replay.Timeline, result replay.Result) string {
	var text strings.Builder
	at := func(t time.Time) string { return fmt.Sprintf("@%.3fs", t.Sub(timeline.Start).Seconds()) }
	field := func(name string, value any) {
		data, _ := json.Marshal(value)
		data = timestamp.ReplaceAllFunc(data, func(quoted []byte) []byte {
			parsed, _ := time.Parse(`"`+time.RFC3339Nano+`"`, string(quoted))
			return []byte(at(parsed))
		})
		if !slices.Contains([]string{"null", "{}", `""`}, string(data)) {
			fmt.Fprintf(&text, "%s: %s\n", name, data)
		}
	}
	exact := tolerance(timeline) == 0

	for _, job := range result.Jobs {
		fmt.Fprintf(&text, "%s: %s in stage %s, finished %s\n", job.Kind, replay.Outcome(job.Record), job.Stage, at(job.FinishedAt))
		if !job.Deadline.IsZero() && !stepsStoppedTogether(job.Record) {
			field("deadline", job.Deadline)
		}
		if exact {
			field("timings", job.Timings)
		}
		field("progress", job.Progress)
		for _, step := range job.Steps {
			fmt.Fprintf(&text, "step %s: %s in stage %s, with %d of %d ready\n", step.Name, step.Status, step.Stage, step.Progress.Ready, step.Progress.Desired)
		}
		field("result", job.Result)
		field("warnings", job.Warnings)
		if job.Error != nil {
			failure := *job.Error
			failure.Events = nil
			field("error", failure)
			for _, event := range job.Error.Events {
				fmt.Fprintf(&text, "  event %s: %s\n", event.Reason, event.Message)
			}
		}
		field("output", job.Printed)
		field("output of the verify command", job.Verified)
		if exact {
			field("last checkpoint", lastCheckpoint(job.Versions))
		}
		log := inStepOrder(job.Record)
		if hasOutage(timeline) && len(log) > 1 {
			// Which of a pod's states the job sees depends on when its watches are back.
			log = []jobs.Line{log[0], log[len(log)-1]}
		}
		for _, line := range log {
			if !exact {
				line.Message = deadlineMove.ReplaceAllString(line.Message, "adding some time to the deadline, which is now some time")
			}
			fmt.Fprintf(&text, "%10s %-7s %s\n", at(line.Time), line.Level, line.Message)
		}
		text.WriteString("\n")
	}
	if exact {
		for _, appType := range slices.Sorted(maps.Keys(result.Healths)) {
			fmt.Fprintf(&text, "health of %s: %s\n", appType, strings.Join(result.Healths[appType], ", "))
		}
		fmt.Fprintf(&text, "calls:\n  %s\n", strings.Join(slices.Sorted(slices.Values(result.Calls)), "\n  "))
	}
	return text.String()
}

// stepsStoppedTogether reports whether several steps were canceled. They end in any order, and the job keeps the last one's deadline.
func stepsStoppedTogether(job *jobs.Record) bool {
	return len(slices.DeleteFunc(slices.Clone(job.Steps), func(step jobs.Step) bool { return step.Status != jobs.Canceled })) > 1
}

// inStepOrder returns a job's log, with the lines that rollouts wrote at the same moment in the order of their steps.
func inStepOrder(job *jobs.Record) []jobs.Line {
	log := slices.Clone(job.Log)
	step := func(line jobs.Line) string { return rolloutPrefix.FindString(line.Message) }
	for start, end := 0, 0; start < len(log); start = max(end, start+1) {
		for end = start; end < len(log) && step(log[end]) != "" && log[end].Time.Sub(log[start].Time) < time.Millisecond; {
			end++
		}
		slices.SortStableFunc(log[start:end], func(a, b jobs.Line) int { return strings.Compare(step(a), step(b)) })
	}
	return log
}

// lastCheckpoint leaves out a deploy's previous spec, which the write of its rollback shows.
func lastCheckpoint(versions []*jobs.Record) (state map[string]any) {
	for _, version := range slices.Backward(versions) {
		if json.NewDecoder(bytes.NewReader(version.State)).Decode(&state) == nil {
			break
		}
	}
	if previous, ok := state["previous"].(map[string]any); ok {
		previous["spec"] = "..."
	}
	return state
}

// matches reports whether two texts differ in nothing but their moments, and in those by no more than tolerance.
func matches(golden, got string, tolerance time.Duration) bool {
	if moment.ReplaceAllString(golden, "@") != moment.ReplaceAllString(got, "@") {
		return false
	}
	return slices.EqualFunc(moment.FindAllStringSubmatch(golden, -1), moment.FindAllStringSubmatch(got, -1), func(a, b []string) bool {
		first, _ := time.ParseDuration(a[1])
		second, _ := time.ParseDuration(b[1])
		return (first - second).Abs() <= tolerance
	})
}
