package httpapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/status"
)

// historyOf reads the history of a request that has no parameters.
func (s *server) historyOf(r *http.Request) (status.History, error) {
	if err := paramsOf(r).err(); err != nil {
		return status.History{}, err
	}
	return s.Cluster.History(r.Context(), namespaceOf(r))
}

func (s *server) listReleases(w http.ResponseWriter, r *http.Request) error {
	h, err := s.historyOf(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, wire.ReleaseList{Items: convertAll(h.Entries, func(entry *history.Entry) wire.PastRelease { return wireRelease(h, entry) })})
}

func (s *server) getRelease(w http.ResponseWriter, r *http.Request) error {
	h, err := s.historyOf(r)
	if err != nil {
		return err
	}
	entry, err := h.Entry(r.PathValue("version"))
	if err != nil {
		return err
	}
	// This is wire.ReleaseDetails, which repeats each field of wire.PastRelease.
	return writeJSON(w, http.StatusOK, struct {
		wire.PastRelease
		Request     map[string]any `json:"request"`
		ConfigNames []string       `json:"config_names"`
	}{wireRelease(h, entry), entry.ReadBack(), append([]string{}, entry.Config...)})
}

func (s *server) getDiff(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	from := params.text("from")
	if err := params.err(); err != nil {
		return err
	}
	changes, err := s.Cluster.Diff(r.Context(), namespaceOf(r), from, r.PathValue("version"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, wireDiff(changes))
}

func (s *server) getConfig(w http.ResponseWriter, r *http.Request) error {
	h, err := s.historyOf(r)
	if err != nil {
		return err
	}
	names, err := s.Cluster.ConfigNames(r.Context(), namespaceOf(r))
	if err != nil {
		return err
	}
	answer := wire.Config{Items: convertAll(names, func(name string) wire.Variable { return wire.Variable{Name: name, Source: "config"} })}
	if current := h.Serving(h.Live); current != nil {
		answer.Version = current.Release.Version
		for _, name := range current.EnvNames() {
			if _, isOverridden := slices.BinarySearch(names, name); !isOverridden {
				answer.Items = append(answer.Items, wire.Variable{Name: name, Source: "release"})
			}
		}
	}
	slices.SortFunc(answer.Items, func(a, b wire.Variable) int { return cmp.Compare(a.Name, b.Name) })
	return writeJSON(w, http.StatusOK, answer)
}

func wireRelease(h status.History, entry *history.Entry) wire.PastRelease {
	release := entry.Release
	return wire.PastRelease{
		Version: release.Version, Image: release.Image, Summary: release.Summary(), Processes: release.Types(),
		CreatedAt: entry.CreatedAt.UTC(), CreatedBy: entry.CreatedBy, JobID: entry.JobID, Current: entry.IsCurrent(h.Live),
		LastReleasedAt: entry.LastReleasedAt.UTC(), LastReleasedBy: entry.LastReleasedBy, LastJobID: entry.LastJobID,
		Abandoned: entry.Abandoned, Digests: entry.Digests(), Meta: wireMeta(entry.Meta),
	}
}

func wireDiff(d diff.Diff) wire.Diff {
	names := func(names []string) []string { return append([]string{}, names...) }
	return wire.Diff{
		Version: d.Version, From: d.From,
		Variables: wire.VariableChanges{Added: names(d.Variables.Added), Changed: names(d.Variables.Changed), Removed: names(d.Variables.Removed)},
		Processes: convertAll(d.Processes, func(p diff.Process) wire.ProcessChange {
			return wire.ProcessChange{AppType: p.AppType, Action: string(p.Action), Changes: convertAll(p.Changes, func(c spec.FieldChange) wire.FieldChange {
				return wire.FieldChange{Field: c.Field, From: c.From, To: c.To}
			})}
		}),
	}
}
