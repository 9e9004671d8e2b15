package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type rollbackOptions struct {
	rolloutOptions
	watch optional[time.Duration]
	prune optional[bool]
}

func newRollback(sys system) *cobra.Command {
	var o rollbackOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "rollback [VERSION]",
		Short:             "Go back to an earlier release, with its configuration",
		Long:              "Go back to an earlier release, with its configuration.\nWithout a version, that is the newest one in the history which is not running.",
		Example:           "  podsvc rollback -n shop\n  podsvc rollback -n shop v5 --watch 30s",
		Args:              arguments(0, 1),
		ValidArgsFunction: conn.completeArgument(releaseVersions),
	}
	o.addFlags(cmd)
	o.watch.addFlag(cmd, "watch", "", "how long the pods must stay up and ready before the verdict")
	o.prune.addFlag(cmd, "prune", "", "remove the process types that the release lacks")
	return conn.bindStart(cmd, o.run)
}

func (o *rollbackOptions) run(ctx context.Context, s *session, args []string) error {
	request := releasefile.New()
	if len(args) > 0 {
		request.Set("to", args[0], "")
	}
	o.setFields(request)
	o.watch.setField(request, "watch_seconds")
	o.prune.setField(request, "prune")
	return startAndFollow(ctx, s, s.podsvc.API.RollbackWithBody, request)
}

func newReleases(sys system) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "releases",
		Short:   "List the releases that an app can go back to",
		Example: "  podsvc releases -n shop",
		Args:    arguments(0, 0),
	}
	return newConnection(sys, firstRetryForRead).bind(cmd, requireApp(runReleases))
}

func runReleases(ctx context.Context, s *session, _ []string) error {
	list, err := s.releases(ctx)
	if err == nil && len(list.Value.Items) == 0 {
		_, err = s.status(ctx) // An app that does not exist has an empty history too, but no status.
	}
	if err != nil {
		return err
	}
	return s.answer(list.JSON, func() { s.out.Releases(list.Value.Items) })
}
