package history

import (
	"encoding/json"
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// keepMountPaths puts a slash after each mount path in a request of format 1. Those are
// stored as they were mounted, so one that ends in a space must not be trimmed on reading.
func keepMountPaths(stored json.RawMessage) json.RawMessage {
	var request map[string]any
	if json.Unmarshal(stored, &request) != nil {
		return stored
	}
	processes, _ := request["processes"].(map[string]any)
	for _, process := range processes {
		fields, _ := process.(map[string]any)
		volumes, _ := fields["volumes"].([]any)
		for _, volume := range volumes {
			mount, _ := volume.(map[string]any)
			if path, isText := mount["path"].(string); isText {
				mount["path"] = path + "/"
			}
		}
	}
	return spec.Encode(request)
}

// upgradeFromFormat1 works out what format 1 did not store. There, a rollback moved its target
// to the front and left its time as it was. So an entry behind an older one has been rolled back from.
// Each process had its own copy of the shared fields, which could leave no space for the next release.
func (h *History) upgradeFromFormat1() {
	for at, entry := range h.Entries {
		entry.Request = entry.Release.Request()
		entry.LastReleasedAt, entry.LastReleasedBy, entry.LastJobID = entry.CreatedAt, entry.CreatedBy, entry.JobID
		entry.Abandoned = slices.ContainsFunc(h.Entries[:at], func(ahead *Entry) bool { return ahead.CreatedAt.Before(entry.CreatedAt) })
	}
}
