// Package history is an app's list of the releases that have succeeded, as it is kept
// in one Secret of the app's namespace. It does no I/O.
package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
)

// History is the stored list. Its JSON is the history's format.
type History struct {
	// Entries are one for each version, and the one that was last released comes first.
	Entries []*Entry `json:"releases"`
	// Leftovers are versions that are not among the entries, and whose env Secrets a later release is to remove.
	Leftovers []string `json:"leftovers,omitempty"`
	// Failed is the last version that podsvc has chosen for a release that has failed, so that it chooses no version twice.
	Failed string `json:"failed,omitempty"`
}

// Entry is one release.
type Entry struct {
	// Request has what the release has run, with the defaults of its day, but no env values and no commands. Release is what it reads as.
	Request json.RawMessage `json:"request"`
	Release spec.Release    `json:"-"`
	// Sent is that of a spec.Release, as far as it is kept (sent.go). An entry of format 1 has none.
	Sent *Sent `json:"sent,omitempty"`
	// Config names those of the variables that it took from the config. It is nil if the app had none.
	Config []string `json:"config,omitzero"`
	// From is the version that it has replaced, Pruned means that it has removed the process types which it does not name, and Counts has the replicas of its own.
	From   string           `json:"from,omitempty"`
	Pruned bool             `json:"pruned,omitempty"`
	Counts map[string]int32 `json:"counts,omitempty"`
	// Left has the version of each process type that it has not named, and has left running.
	Left map[string]string `json:"left,omitempty"`

	// These are of the job that sent the release.
	CreatedAt time.Time         `json:"created_at"`
	CreatedBy string            `json:"created_by"`
	JobID     string            `json:"job_id"`
	Meta      map[string]string `json:"meta,omitempty"`
	// These are of the last job that sent it, or went back to it.
	LastReleasedAt time.Time `json:"last_released_at"`
	LastReleasedBy string    `json:"last_released_by"`
	LastJobID      string    `json:"last_job_id"`
	// NewestSince is the job that made it the newest entry, if the last one has only repeated that.
	NewestSince string `json:"newest_since,omitempty"`

	// Abandoned means that a rollback has left it behind, so that no later one goes back to it unasked.
	Abandoned bool `json:"abandoned,omitempty"`
	// Ran holds what each process type has run.
	Ran map[string]Ran `json:"ran,omitempty"`
}

// Ran is what one process type of a release has run.
type Ran struct {
	// Image is the one in its Deployment, where a webhook may have changed the request's.
	Image string `json:"image"`
	build.Build
	// Lost means that a rollback has had to run the tag, so that no pod can tell any more which build the version was.
	Lost bool `json:"lost,omitempty"`
}

// Job is one that has released a version.
type Job struct {
	ID, By     string
	AcceptedAt time.Time
	Meta       map[string]string
}

// NewEntry returns the entry of a release that a job has sent.
func NewEntry(release spec.Release, job Job) *Entry {
	request := release.Request()
	return &Entry{
		Request: request, Release: release, Sent: sentBeside(request, release.Sent), Config: release.Config, Pruned: release.Prune,
		CreatedAt: job.AcceptedAt, CreatedBy: job.By, JobID: job.ID, Meta: job.Meta,
	}
}

// Find returns the entry of a version, or nil.
func (h *History) Find(version string) *Entry {
	if at := slices.Index(h.Versions(), version); at >= 0 {
		return h.Entries[at]
	}
	return nil
}

// Versions returns the entries' versions, newest first.
func (h *History) Versions() (versions []string) {
	for _, entry := range h.Entries {
		versions = append(versions, entry.Release.Version)
	}
	return versions
}

// NoteRelease makes an entry the newest, in place of any other of its version. A version stays the build
// that it first ran, so ran only fills in what is not known yet.
func (h *History) NoteRelease(entry *Entry, job Job, ran map[string]Ran) {
	version := entry.Release.Version
	if earlier := h.Find(version); earlier != nil {
		for appType, known := range earlier.Ran {
			if known.Known() || known.Lost {
				ran[appType] = known
			}
		}
		since := ""
		if earlier == h.Entries[0] {
			since = cmp.Or(earlier.NewestSince, earlier.LastJobID)
		}
		entry.NewestSince, entry.From = since, earlier.From
	}
	entry.LastReleasedAt, entry.LastReleasedBy, entry.LastJobID, entry.Abandoned, entry.Ran = job.AcceptedAt, job.By, job.ID, false, ran
	h.Entries = slices.Insert(slices.DeleteFunc(h.Entries, func(e *Entry) bool { return e.Release.Version == version }), 0, entry)
	// An entry with no envs does not account for a Secret that a failed try at its version has left.
	if len(entry.Release.Envs) > 0 {
		h.Forget(version)
	}
}

// Learn fills in the build that a version's pods were running, if the history has the version but not that.
// It lacks the builds of format 1, and those of a type that had no pods when it was released.
func (h *History) Learn(version, appType string, ran Ran) {
	entry := h.Find(version)
	if entry == nil || !ran.Known() || entry.Ran[appType].Known() || entry.Ran[appType].Lost {
		return
	}
	if process := entry.Release.Process(appType); process != nil && slices.Contains([]string{process.Image, entry.Ran[appType].Image}, ran.Image) {
		if entry.Ran == nil {
			entry.Ran = map[string]Ran{}
		}
		entry.Ran[appType] = ran
	}
}

// Trim keeps at most limit entries, and fewer if the Secret would be too large. The oldest go first.
func (h *History) Trim(limit int) {
	var stored, expanded int
	for at, each := range h.Entries {
		stored, expanded = stored+len(spec.Encode(each)), expanded+each.Release.Size()
		if at > 0 && (at >= limit || stored > maxEntryBytes || expanded > maxExpandedBytes) {
			dropped := h.Entries[at:]
			h.Entries = h.Entries[:at]
			for _, old := range dropped {
				if len(old.Release.Envs) > 0 {
					h.Remember(old.Release.Version)
				}
			}
			return
		}
	}
}

// Remember adds a version to the leftovers, unless it has an entry.
func (h *History) Remember(version string) {
	if h.Find(version) == nil && !slices.Contains(h.Leftovers, version) {
		h.Leftovers = append(h.Leftovers, version)
	}
}

// Forget takes a version out of the leftovers.
func (h *History) Forget(version string) {
	h.Leftovers = slices.DeleteFunc(h.Leftovers, func(other string) bool { return other == version })
}

// IsCurrent reports whether each of the entry's process types has its version.
func (e *Entry) IsCurrent(live map[string]Template) bool {
	return !slices.ContainsFunc(e.Release.Types(), func(appType string) bool { return live[appType].Version != e.Release.Version })
}

// Digests returns the digest that each process type has run, where that is known.
func (e *Entry) Digests() map[string]string {
	digests := map[string]string{}
	for appType, ran := range e.Ran {
		if ran.Known() {
			digests[appType] = ran.Digest
		}
	}
	return digests
}

// BuildOf returns the build that an image stood for in the release, if one of its process types has run that image.
func (e *Entry) BuildOf(appType, image string) build.Build {
	if own := e.Ran[appType]; own.Known() {
		return own.Build
	}
	for _, process := range e.Release.Processes {
		if ran := e.Ran[process.AppType]; ran.Known() && process.Image == image {
			return ran.Build
		}
	}
	return build.Build{}
}
