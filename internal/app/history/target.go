package history

import (
	"cmp"
	"maps"
	"slices"
)

// Template is what the live Deployment or CronJob of a process type is to run.
type Template struct {
	Version, Image string
	Scheduled      bool
	// AlsoScheduled means that a CronJob is left beside its Deployment, as after a release that has failed with no rollback.
	AlsoScheduled bool
}

// Situation is how an app stands when a rollback chooses its target.
type Situation struct {
	// Live holds the app's templates by process type.
	Live map[string]Template
	// Unwanted holds the versions of the releases and deploys that were unfinished when the rollback was accepted, by job id.
	Unwanted map[string]string
	// Preceded means that another rollback was unfinished then, and has succeeded since.
	Preceded bool
}

// Target returns the last good release before the one that a rollback's caller wants to be rid of, or nil.
//
// That one is the newest entry only if nothing else was in the way when the caller asked. So two
// callers who ask at the same moment go back one release between them, and not two.
func (h *History) Target(now Situation) *Entry {
	good := slices.DeleteFunc(slices.Clone(h.Entries), func(e *Entry) bool {
		_, cameLater := now.Unwanted[cmp.Or(e.NewestSince, e.LastJobID)]
		return e.Abandoned || cameLater
	})
	if len(good) == 0 {
		return nil
	}
	// A job that only sends the newest again, as a pipeline's retry does, brings nothing else.
	other := func(version string) bool { return version != good[0].Release.Version }
	if now.Preceded || slices.ContainsFunc(slices.Collect(maps.Values(now.Unwanted)), other) || !good[0].Serves(now.Live) {
		return good[0]
	}
	if len(good) == 1 {
		return nil
	}
	return good[1]
}

// Serves reports whether the app runs the release, and nothing else has been deployed over one of its
// process types. A type that has been terminated does not count, as long as another is left.
func (e *Entry) Serves(live map[string]Template) (serves bool) {
	for _, process := range e.Release.Processes {
		template, exists := live[process.AppType]
		if !exists {
			continue
		}
		ran, recorded := e.Ran[process.AppType]
		sameImage := !recorded || template.Image == ran.Image || template.Image == process.Image || ran.IsNamedBy(template.Image)
		if template.Version != e.Release.Version || !sameImage {
			return false
		}
		serves = true
	}
	return serves
}

// Current returns the entry that serves, or nil.
func (h *History) Current(live map[string]Template) *Entry {
	if at := slices.IndexFunc(h.Entries, func(e *Entry) bool { return e.Serves(live) }); at >= 0 {
		return h.Entries[at]
	}
	return nil
}

// Serving returns the current entry or, if something has been deployed over that, the newest. It is nil if the app runs nothing.
func (h *History) Serving(live map[string]Template) *Entry {
	if current := h.Current(live); current != nil || len(h.Entries) == 0 || len(live) == 0 {
		return current
	}
	return h.Entries[0]
}

// Without returns the templates as they were before a job began to roll a version out.
func (h *History) Without(version string, live map[string]Template) map[string]Template {
	if len(h.Entries) == 0 || h.Entries[0].Release.Version == version {
		return live
	}
	newest, before := h.Entries[0], maps.Clone(live)
	for appType, template := range live {
		switch process := newest.Release.Process(appType); {
		case template.Version != version:
		case process != nil:
			before[appType] = Template{Version: newest.Release.Version, Image: process.Image, Scheduled: process.Schedule != ""}
		case newest.Left[appType] != "":
			template.Version = newest.Left[appType]
			before[appType] = template
		default:
			delete(before, appType)
		}
	}
	return before
}

// AbandonAfter marks every entry that has been released since a version last was.
func (h *History) AbandonAfter(version string) {
	for _, entry := range h.Entries[:max(slices.Index(h.Versions(), version), 0)] {
		entry.Abandoned = true
	}
}
