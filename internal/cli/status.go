package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

// maxPage is the most items that podsvc lists in one answer.
const maxPage = 500

func newStatus(sys system) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say what is running, and why it is unwell",
		Long:    "Say what is running, and why it is unwell. Without -n, list all apps.\nThe exit code is 1 if one is degraded or down.",
		Example: "  podsvc status\n  podsvc status -n shop",
		Args:    arguments(0, 0),
	}
	return newConnection(sys, firstRetryForRead).bind(cmd, runStatus)
}

func runStatus(ctx context.Context, s *session, _ []string) error {
	apps, err := s.showStatus(ctx)
	if err == nil && slices.ContainsFunc(apps, func(app client.AppStatus) bool { return isUnwell(app.Health) }) {
		return exitCode(exitFailed)
	}
	return err
}

func isUnwell(health client.Health) bool {
	return health == client.HealthDegraded || health == client.HealthDown
}

func (s *session) showStatus(ctx context.Context) ([]client.AppStatus, error) {
	if s.app == "" {
		apps, raw, err := s.apps(ctx)
		if err != nil {
			return nil, err
		}
		return apps, s.answer(map[string]any{"items": raw}, func() { s.out.Apps(apps) })
	}
	app, err := s.status(ctx)
	if err != nil {
		return nil, err
	}
	return []client.AppStatus{app.Value}, s.answer(app.JSON, func() { s.out.App(app.Value) })
}

func (s *session) status(ctx context.Context) (client.Answer[client.AppStatus], error) {
	return client.Call[client.AppStatus](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetStatus(ctx, s.app)
	})
}

// apps returns all pages of the apps, also as podsvc has written them.
func (s *session) apps(ctx context.Context) (apps []client.AppStatus, raw []json.RawMessage, err error) {
	raw = []json.RawMessage{}
	for params := (client.ListAppsParams{Limit: maxPage}); ; {
		page, err := client.Call[client.AppList](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
			return s.podsvc.API.ListApps(ctx, &params)
		})
		if err != nil {
			return nil, nil, err
		}
		var rawPage struct{ Items []json.RawMessage }
		if err := json.Unmarshal(page.JSON, &rawPage); err != nil {
			return nil, nil, err
		}
		apps, raw = append(apps, page.Value.Items...), append(raw, rawPage.Items...)
		params.Cursor = page.Value.NextCursor
		if params.Cursor == "" {
			return apps, raw, nil
		}
	}
}
