package cli

import (
	"cmp"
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
	if s.app != "" {
		app, err := s.status(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(s.answer(app.JSON, func() { s.out.App(app.Value) }), failIfUnwell(app.Value.Health))
	}
	all, err := s.apps(ctx)
	if err != nil {
		return err
	}
	apps := each(all, func(app verbatim[client.AppStatus]) client.AppStatus { return app.Value })
	items := each(all, func(app verbatim[client.AppStatus]) json.RawMessage { return app.JSON })
	healths := each(apps, func(app client.AppStatus) client.Health { return app.Health })
	return cmp.Or(s.answer(map[string]any{"items": items}, func() { s.out.Apps(apps) }), failIfUnwell(healths...))
}

// failIfUnwell gives the exit code of the verbs that say how things stand.
func failIfUnwell(healths ...client.Health) error {
	if slices.Contains(healths, client.HealthDegraded) || slices.Contains(healths, client.HealthDown) {
		return exitCode(exitFailed)
	}
	return nil
}
