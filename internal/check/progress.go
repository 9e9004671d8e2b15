package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/phrase"
)

// sayRemarks reports each note and each warning once.
func sayRemarks(say func(string)) await.Reporter {
	said := map[string]bool{}
	return func(look *await.Look) {
		lines := slices.Clone(look.Notes)
		for _, warning := range look.Warnings {
			lines = append(lines, "warning: "+warning.Reason+": "+warning.Message)
		}
		for _, line := range lines {
			if !said[line] {
				say(line)
			}
			said[line] = true
		}
	}
}

// sayChanges reports the count of ready pods, what holds them up, and later deadlines, whenever one of them changes.
func sayChanges(say func(string)) await.Reporter {
	var last string
	return func(look *await.Look) {
		line := phrase.Ready(look.Progress.Ready, look.Progress.Desired)
		if look.Cause != nil && !look.Met {
			line += "; " + look.Cause.Error()
		}
		if look.Met && look.Progress.Ready < look.Progress.Desired {
			line = "it has completed"
		}
		if line != last && !look.Uncounted {
			say(line)
		}
		last = line
		for _, change := range look.DeadlineChanges {
			if change.By >= time.Second {
				say(fmt.Sprintf("waiting %s longer: %s", phrase.Seconds(change.By), change.Why))
			}
		}
	}
}
