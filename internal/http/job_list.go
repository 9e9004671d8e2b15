package httpapi

import (
	"cmp"
	"io"
	"net/http"
	"strconv"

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

// streamJobs sends the jobs' changes as server-sent events, until the caller leaves.
func (s *server) streamJobs(w http.ResponseWriter, r *http.Request, params *params, filter jobs.Filter, visible *visibility) error {
	var after *uint64
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		position, err := strconv.ParseUint(id, 10, 64)
		after = &position
		if err != nil {
			params.reject("Last-Event-ID", "must be the id of an earlier event")
		}
	}
	if filter.Cursor != (jobs.Cursor{}) {
		params.reject("cursor", "does not go with a stream; send Last-Event-ID to resume one")
	}
	if err := cmp.Or(params.err(), s.requireCurrent()); err != nil {
		return err
	}
	if filter.Namespace != "" {
		if err := s.requireInApp(r, filter.Namespace, listPods); err != nil {
			return err
		}
	}
	// A stream of all apps takes no right, and a tenant can make any number of accounts. So it counts
	// toward the namespace of the caller's account, and callers who have none share one part.
	freeSlot, err := s.takeSlot(cmp.Or(filter.Namespace, traceOf(r).caller.Namespace()), true)
	if err != nil {
		return err
	}
	defer freeSlot()
	ctx, stop := s.whileAllowed(s.Draining, r)
	defer stop()

	// After a review has failed, a later id would let the caller resume past a job that it was not told of.
	filter.Visible = func(namespace string) bool { return visible.shows(namespace) || visible.err != nil }
	stream(ctx, w, r, eventStream, func(out io.Writer) error {
		for change := range s.Jobs.Changes(ctx, filter, after) {
			// The same goes for a job that was hidden since the last check of whileAllowed.
			if filter.Namespace != "" && !visible.shows(filter.Namespace) {
				return cmp.Or(visible.err, errRevoked)
			}
			// Cutting the stream sends its reader to a replica that still hears of the jobs.
			if err := cmp.Or(visible.err, s.requireCurrent()); err != nil {
				return err
			}
			if _, err := out.Write(s.events.of(change)); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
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
