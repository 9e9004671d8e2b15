package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

// Item is how one object of a cluster stands. Its JSON is that of podsvc check.
type Item struct {
	Namespace  string          `json:"namespace"`
	Kind       string          `json:"kind"`
	Name       string          `json:"name"`
	Health     string          `json:"health"`
	Desired    int             `json:"desired"`
	Ready      int             `json:"ready"`
	Problem    *client.Failure `json:"problem"`
	Warnings   []Warning       `json:"warnings"`
	WaitingFor string          `json:"waiting_for,omitempty"`
}

// Warning is what may be wrong with an item, though a sound one can look like that too.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (i Item) name() string { return strings.ToLower(i.Kind) + "/" + i.Name }

func (i Item) title(withNamespace bool) string {
	if withNamespace && i.Namespace != "" {
		return i.name() + " in " + i.Namespace
	}
	return i.name()
}

func (i Item) isUnsettled() bool { return i.Health == "rolling" || i.Health == "running" }

func (i Item) readyCell() span {
	if i.Desired == 0 && i.Health != "stopped" {
		return span{"-", faint}
	}
	return readyOf(i.Ready, i.Desired)
}

// spanNamespaces reports whether items are of more than one namespace.
func spanNamespaces(items []Item) bool {
	var first string
	return slices.ContainsFunc(items, func(i Item) bool {
		first = cmp.Or(first, i.Namespace)
		return i.Namespace != "" && i.Namespace != first
	})
}

// Items shows a line for each item, and then their warnings and problems.
func (s *Screen) Items(items []Item, withNamespace bool) {
	headings, first := "NAMESPACE,NAME,HEALTH,READY,PROBLEM", 0
	if withNamespace = withNamespace || spanNamespaces(items); !withNamespace {
		headings, first = strings.TrimPrefix(headings, "NAMESPACE,"), 1
	}
	var rows []row
	for _, i := range items {
		note := span{i.WaitingFor, faint}
		if i.Problem != nil {
			note = cell(i.Problem.Reason)
		}
		rows = append(rows, row{cell(i.Namespace), cell(i.name()), statusCell(i.Health), i.readyCell(), note}[first:])
	}
	s.table(headings, rows)
	for _, i := range items {
		for _, warning := range i.Warnings {
			s.write(s.wrapped(span{"warning: ", yellow}, i.title(withNamespace)+": "+warning.Message)...)
		}
	}
	for _, i := range items {
		if i.Problem != nil {
			s.failure(i.title(withNamespace)+": ", *i.Problem)
		}
	}
}

// CheckProgress shows a wait as it goes: on a terminal as a line for each item, redrawn in place, and otherwise as a log.
type CheckProgress struct {
	screen        *Screen
	withNamespace bool
	began, saidAt time.Time
}

// CheckProgress begins to show a wait.
func (s *Screen) CheckProgress(withNamespace bool) *CheckProgress {
	return &CheckProgress{screen: s, withNamespace: withNamespace, began: time.Now(), saidAt: time.Now()}
}

// Say adds a line about an item to the log.
func (p *CheckProgress) Say(about Item, line string) {
	if !p.screen.IsTerminal() {
		p.say(about.title(p.withNamespace) + ": " + line)
	}
}

func (p *CheckProgress) say(line string) {
	p.saidAt = time.Now()
	p.screen.write(row{{p.saidAt.Format(time.TimeOnly) + " ", faint}, {line, plain}})
}

// Show takes all items as they stand.
func (p *CheckProgress) Show(items []Item) {
	p.withNamespace = p.withNamespace || spanNamespaces(items)
	unsettled := slices.DeleteFunc(slices.Clone(items), func(i Item) bool { return !i.isUnsettled() })
	summary := fmt.Sprintf("%d of %d have settled after %s", len(items)-len(unsettled), len(items), elapsed(p.began, time.Time{}))
	if !p.screen.IsTerminal() {
		if len(unsettled) > 0 && time.Since(p.saidAt) >= silenceLimit {
			p.say(summary + "; still waiting for " + unsettled[0].title(p.withNamespace))
		}
		return
	}
	// If they do not all fit, those that have settled give way.
	if _, height := p.screen.size(); len(items) > height-2 {
		items = unsettled[:min(len(unsettled), max(height-2, 0))]
	}
	var rows []row
	for _, i := range items {
		rows = append(rows, row{cell(i.title(p.withNamespace)), statusCell(i.Health), i.readyCell(), {i.WaitingFor, faint}})
	}
	p.screen.pin(append(align(rows), row{{summary, faint}}))
}

// Close removes the lines that are redrawn, since the answer takes their place.
func (p *CheckProgress) Close() { p.screen.pin(nil) }
