package httpapi

import (
	"cmp"
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
)

// listJobs needs no redacting, since a listed job has no events or log tail.
func (s *server) listJobs(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	filter := jobFilter(params)
	visible := &visibility{server: s, request: r, tryEverywhere: filter.Namespace == ""}
	filter.Visible = visible.shows
	if acceptsEvents(r) {
		return s.streamJobs(w, r, params, filter, visible)
	}
	return s.writeJobPage(w, params, filter, visible)
}

// writeJobPage stands apart so that its variables do not grow the stack of each stream.
func (s *server) writeJobPage(w http.ResponseWriter, params *params, filter jobs.Filter, visible *visibility) error {
	if err := params.err(); err != nil {
		return err
	}
	filter.Limit = cmp.Or(filter.Limit, defaultPageSize)
	page := s.Jobs.List(filter)
	if visible.err != nil {
		return visible.err
	}
	return writeJSON(w, http.StatusOK, wire.JobList{Items: convertAll(page.Items, wireJob), NextCursor: orNull(page.Next.String())})
}

func jobFilter(params *params) jobs.Filter {
	filter := jobs.Filter{
		Namespace: params.text("namespace"),
		Target:    params.text("target"),
		Kind:      params.text("kind"),
		Statuses:  oneOfEach(params, "status", []jobs.Status{jobs.Queued, jobs.Running, jobs.Succeeded, jobs.Failed, jobs.Canceled}),
		Limit:     pageSize(params),
	}
	var err error
	if filter.Cursor, err = jobs.ParseCursor(params.text("cursor")); err != nil {
		params.reject("cursor", "%v", err)
	}
	return filter
}

// pageSize returns the limit that a list was asked for, or 0.
func pageSize(params *params) int {
	limit, _ := params.count("limit")
	if limit > maxPageSize {
		params.reject("limit", "must be at most %d; follow next_cursor for more", maxPageSize)
	}
	return limit
}
