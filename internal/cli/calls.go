package cli

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/phrase"
)

// maxPage is the most items that podsvc lists in one answer.
const maxPage = 500

// verbatim is an answer as a Go value, and as podsvc wrote it, so that -o json keeps the fields of a newer podsvc.
type verbatim[T any] struct {
	Value T
	JSON  json.RawMessage
}

func (v *verbatim[T]) UnmarshalJSON(data []byte) error {
	v.JSON = slices.Clone(data)
	return json.Unmarshal(data, &v.Value)
}

type jobAnswer = verbatim[client.Job]

func (s *session) status(ctx context.Context) (verbatim[client.AppStatus], error) {
	return client.Call[verbatim[client.AppStatus]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetStatus(ctx, s.app)
	})
}

// explainEmpty is for an empty answer about a process type or, for "", the app. It fails if there is no such app, and warns if there is no such type.
func (s *session) explainEmpty(ctx context.Context, appType string) error {
	known, err := processTypes(ctx, s)
	if err == nil && appType != "" && !slices.Contains(known, appType) {
		s.log.Say("warning: %s has no process type %q%s", s.app, appType, phrase.Suggestion(appType, known))
	}
	return err
}

// apps returns the apps of all pages.
func (s *session) apps(ctx context.Context) (apps []verbatim[client.AppStatus], err error) {
	type appList struct {
		Items      []verbatim[client.AppStatus] `json:"items"`
		NextCursor string                       `json:"next_cursor"`
	}
	for params := (client.ListAppsParams{Limit: maxPage}); ; {
		page, err := client.Call[appList](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
			return s.podsvc.API.ListApps(ctx, &params)
		})
		apps, params.Cursor = append(apps, page.Items...), page.NextCursor
		if err != nil || params.Cursor == "" {
			return apps, err
		}
	}
}

func (s *session) releases(ctx context.Context) (verbatim[client.ReleaseList], error) {
	return client.Call[verbatim[client.ReleaseList]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.ListReleases(ctx, s.app)
	})
}

func (s *session) jobs(ctx context.Context, params client.ListJobsParams) (verbatim[client.JobList], error) {
	return client.Call[verbatim[client.JobList]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.ListJobs(ctx, &params)
	})
}

func (s *session) job(ctx context.Context, id string, params *client.GetJobParams) (jobAnswer, error) {
	return client.Call[jobAnswer](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetJob(ctx, id, params)
	})
}

func (s *session) cancel(ctx context.Context, id string) (jobAnswer, error) {
	job, err := client.Call[jobAnswer](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.CancelJob(ctx, id, nil)
	})
	if isRefusal(err, http.StatusConflict) {
		return s.job(ctx, id, nil) // The job has ended, perhaps by an earlier attempt at this cancel.
	}
	return job, err
}

// isRefusal reports whether podsvc itself has answered with a status. A proxy's answer has no detail.
func isRefusal(err error, status int) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Status == status && problem.Detail != ""
}
