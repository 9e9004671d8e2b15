package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/status"
)

func (s *server) listReleases(w http.ResponseWriter, r *http.Request) error {
	if err := paramsOf(r).err(); err != nil {
		return err
	}
	releases, err := s.Cluster.Releases(r.Context(), namespaceOf(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, wire.ReleaseList{Items: convertAll(releases, wireRelease)})
}

func wireRelease(entry status.Release) wire.PastRelease {
	release := entry.Release
	return wire.PastRelease{
		Version: release.Version, Image: release.Image, Summary: release.Summary(), Processes: release.Types(),
		CreatedAt: entry.CreatedAt.UTC(), CreatedBy: entry.CreatedBy, JobID: entry.JobID, Current: entry.Current,
		LastReleasedAt: entry.LastReleasedAt.UTC(), LastReleasedBy: entry.LastReleasedBy, LastJobID: entry.LastJobID,
		Abandoned: entry.Abandoned, Digests: entry.Digests(),
	}
}
