package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/podsvc/podsvc/client"
)

const (
	wholeID = len("0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9")
	// A part shorter than shortestPart might match a job by chance.
	shortestPart = 4
	matchesShown = 10
)

// findJob returns the job with an id, or else the only one whose id begins or ends so.
func (s *session) findJob(ctx context.Context, part string) (jobAnswer, error) {
	job, err := s.job(ctx, part, nil)
	if !isRefusal(err, http.StatusNotFound) || len(part) >= wholeID {
		return job, err
	}
	if len(part) < shortestPart {
		return job, fmt.Errorf("give at least %d characters of the start or the end of a job's id", shortestPart)
	}
	matches, err := s.jobsMatching(ctx, strings.ToLower(part))
	switch {
	case err != nil:
		return job, err
	case len(matches) == 1:
		return s.job(ctx, matches[0].ID, nil)
	case len(matches) == 0 && s.app != "":
		return job, fmt.Errorf("no job of %s has an id that begins or ends with %s", s.app, part)
	case len(matches) == 0:
		return job, fmt.Errorf("no job has an id that begins or ends with %s", part)
	}
	lines := each(matches[:min(len(matches), matchesShown)], func(job client.Job) string {
		return fmt.Sprintf("  %s  %s %s, %s", job.ID, job.Kind, job.Namespace, job.Status)
	})
	return job, errorWithAdvice{fmt.Errorf("the ids of %d jobs begin or end with %s; give more of it", len(matches), part), strings.Join(lines, "\n")}
}

// jobsMatching searches all pages of the app's jobs, or of all jobs if there is no app.
func (s *session) jobsMatching(ctx context.Context, part string) (matches []client.Job, err error) {
	for params := (client.ListJobsParams{Namespace: s.app, Limit: maxPage}); ; {
		page, err := s.jobs(ctx, params)
		for _, job := range page.Value.Items {
			if strings.HasPrefix(job.ID, part) || strings.HasSuffix(job.ID, part) {
				matches = append(matches, job)
			}
		}
		if params.Cursor = page.Value.NextCursor; err != nil || params.Cursor == "" {
			return matches, err
		}
	}
}
