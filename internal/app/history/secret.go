package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/app/spec"
)

const (
	// SecretName is that of the history's Secret.
	SecretName = "podsvc-release-history"
	// SecretType is its type.
	SecretType corev1.SecretType = "podsvc.io/release-history"

	// format is the one that is written. Every earlier one is read.
	format     = "2"
	formatKey  = "format"
	historyKey = "history"

	// maxEntryBytes leaves space for the leftovers within the 1 MiB of a Secret.
	maxEntryBytes = 900 << 10
	// maxExpandedBytes bounds the releases as they are read, when each process has what stands at the top.
	maxExpandedBytes = 8 << 20
)

// ErrUnreadable is the error of a history that is damaged or of a newer format. Such a history must not be overwritten.
var ErrUnreadable = errors.New("the release history cannot be read")

// Decode reads a history's Secret. Anyone who may write Secrets in the namespace can have
// changed it, so each entry is validated as a request is. Guarded fields are left to the caller.
func Decode(secret *corev1.Secret) (*History, error) {
	unreadable := func(why string, args ...any) error {
		return fmt.Errorf("%w: Secret %s in namespace %s %s", ErrUnreadable, secret.Name, secret.Namespace, fmt.Sprintf(why, args...))
	}
	if secret.Type != SecretType {
		return nil, unreadable("is not of type %s", SecretType)
	}
	stored := string(secret.Data[formatKey])
	if stored != format && stored != "1" {
		return nil, unreadable("is damaged, or of a newer format than %s", format)
	}
	h := &History{}
	err := json.Unmarshal(secret.Data[historyKey], h)
	if err != nil || h.Entries == nil || slices.Contains(h.Entries, nil) {
		return nil, unreadable("is damaged: it is not the JSON of a history")
	}
	size := 0
	for n, entry := range h.Entries {
		if stored == "1" {
			entry.Request = keepMountPaths(entry.Request)
		}
		if entry.Release, err = spec.ReadStoredRelease(secret.Namespace, entry.Request); err != nil {
			return nil, unreadable("is damaged, or from a newer podsvc: release %d is an %v", n+1, err)
		}
		if size += entry.Release.Size(); size > 2*maxExpandedBytes {
			return nil, unreadable("is damaged: its releases are larger than podsvc would have kept")
		}
		entry.Release.Command = nil // Going back runs no command, whatever someone has written here.
		if entry.Release.Config = entry.Config; !entry.hasSoundLayers() {
			return nil, unreadable("is damaged: release %d does not say rightly how it was sent, or what it took from the config", n+1)
		}
		for _, ran := range entry.Ran {
			if !ran.Valid() {
				return nil, unreadable("is damaged: release %d has a digest that is none", n+1)
			}
		}
	}
	if stored == "1" {
		h.upgradeFromFormat1()
	}
	if slices.ContainsFunc(h.Leftovers, func(version string) bool { return len(validation.IsDNS1123Subdomain(version)) > 0 }) {
		return nil, unreadable("is damaged: one of its leftovers is no version")
	}
	return h, nil
}

// Encode puts the history into a Secret, and keeps all else that the Secret has.
func (h *History) Encode(secret *corev1.Secret) {
	if h.Entries == nil {
		h.Entries = []*Entry{}
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Name, secret.Type, secret.Data[formatKey] = SecretName, SecretType, []byte(format)
	secret.Data[historyKey] = spec.Encode(h)
}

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
