package cli

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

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
	if s.app != "" {
		app, err := s.status(ctx)
		if err != nil {
			return nil, err
		}
		return []client.AppStatus{app.Value}, s.answer(app.JSON, func() { s.out.App(app.Value) })
	}
	all, err := s.apps(ctx)
	if err != nil {
		return nil, err
	}
	apps := each(all, func(app verbatim[client.AppStatus]) client.AppStatus { return app.Value })
	items := each(all, func(app verbatim[client.AppStatus]) json.RawMessage { return app.JSON })
	return apps, s.answer(map[string]any{"items": items}, func() { s.out.Apps(apps) })
}
