package httpapi

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
)

func (s *server) listJobs(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	filter := jobFilter(params)
	if err := params.err(); err != nil {
		return err
	}
	filter.Visible = s.Namespaces.serves
	page := s.Jobs.List(filter)
	return writeJSON(w, http.StatusOK, wire.JobList{
		Items:      convertAll(page.Items, wireJob),
		NextCursor: orNull(page.Next.String()),
	})
}

func jobFilter(params *params) jobs.Filter {
	filter := jobs.Filter{
		Namespace: params.text("namespace"),
		Target:    params.text("target"),
		Kind:      params.text("kind"),
		Statuses:  jobStatuses(params),
	}
	limit, _ := params.count("limit")
	if limit > maxPageSize {
		params.reject("limit", "must be at most %d; follow next_cursor for more", maxPageSize)
	}
	filter.Limit = cmp.Or(limit, defaultPageSize)
	var err error
	if filter.Cursor, err = jobs.ParseCursor(params.text("cursor")); err != nil {
		params.reject("cursor", "%v", err)
	}
	return filter
}

func jobStatuses(params *params) []jobs.Status {
	var statuses []jobs.Status
	for word := range strings.SplitSeq(strings.Join(params.all("status"), ","), ",") {
		word = strings.ToLower(strings.TrimSpace(word))
		if word == "" {
			continue
		}
		if !wire.JobStatus(word).Valid() {
			params.reject("status", "must be queued, running, succeeded, failed or canceled")
			return nil
		}
		statuses = append(statuses, jobs.Status(word))
	}
	return statuses
}
