// Package history is an app's list of the releases that have succeeded, as it is kept
// in one Secret of the app's namespace. It does no I/O.
package history

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// History is the stored list. Its JSON is the history's format: add fields, but never rename or retype one.
type History struct {
	// Entries are the newest first, one for each version.
	Entries []*Entry `json:"releases"`
	// Leftovers are versions that are not among the entries, and whose env Secrets a later release is to remove.
	Leftovers []string `json:"leftovers,omitempty"`
}

// Entry is one release.
type Entry struct {
	// Release is what the request reads as. It has no env values, and no release command.
	Release   spec.Release
	CreatedAt time.Time
	CreatedBy string
	JobID     string

	// stored is the entry as it was read or made, so that it is written back unchanged wherever it moves.
	stored json.RawMessage
}

type storedEntry struct {
	Request   json.RawMessage `json:"request"`
	CreatedAt time.Time       `json:"created_at"`
	CreatedBy string          `json:"created_by"`
	JobID     string          `json:"job_id"`
}

// NewEntry returns the entry of a release that a job has carried out.
func NewEntry(release spec.Release, createdAt time.Time, createdBy, jobID string) *Entry {
	stored, _ := json.Marshal(storedEntry{release.Request(), createdAt, createdBy, jobID}) // It always encodes.
	return &Entry{Release: release, CreatedAt: createdAt, CreatedBy: createdBy, JobID: jobID, stored: stored}
}

// MarshalJSON implements json.Marshaler.
func (e *Entry) MarshalJSON() ([]byte, error) { return e.stored, nil }

// UnmarshalJSON implements json.Unmarshaler. It leaves the reading to Decode, which knows the namespace.
func (e *Entry) UnmarshalJSON(data []byte) error {
	e.stored = slices.Clone(data)
	return nil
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

// PutFirst makes an entry the newest, in place of any other of its version. It keeps at
// most limit entries, and fewer if the Secret would be too large.
func (h *History) PutFirst(entry *Entry, limit int) {
	version := entry.Release.Version
	h.Entries = slices.Insert(slices.DeleteFunc(h.Entries, func(e *Entry) bool { return e.Release.Version == version }), 0, entry)
	// An entry with no envs does not account for a Secret that a failed try at its version has left.
	if len(entry.Release.Envs) > 0 {
		h.Forget(version)
	}
	size := 0
	for at, each := range h.Entries {
		if size += len(each.stored); at > 0 && (at >= limit || size > maxEntryBytes) {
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

// IsCurrent reports whether each of the entry's process types has its version. live maps types to their templates' versions.
func (e *Entry) IsCurrent(live map[string]string) bool {
	return !slices.ContainsFunc(e.Release.Types(), func(appType string) bool { return live[appType] != e.Release.Version })
}
