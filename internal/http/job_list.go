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
	page, err := s.visibleJobs(r, filter)
	if err != nil {
		return err
	}
	// A listed job has no events or log tail, so it needs no redacting.
	return writeJSON(w, http.StatusOK, wire.JobList{
		Items:      convertAll(page.Items, wireJob),
		NextCursor: orNull(page.Next.String()),
	})
}

// visibleJobs lists the jobs of the namespaces in which the caller may list pods.
// If an access review fails, so does the list: a partial one would look complete.
func (s *server) visibleJobs(r *http.Request, filter jobs.Filter) (jobs.Page, error) {
	// One review for the whole cluster can save one for each namespace.
	var everywhere bool
	var err error
	if filter.Namespace == "" {
		everywhere, err = s.allows(r, "", listPods)
	}
	filter.Visible = func(namespace string) (visible bool) {
		if err != nil || !s.Namespaces.serves(namespace) {
			return false
		}
		if !everywhere {
			visible, err = s.allows(r, namespace, listPods)
		}
		return everywhere || visible
	}
	page := s.Jobs.List(filter)
	return page, err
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
