package cli

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type rollbackOptions struct {
	rolloutOptions
	ifVersion optional[string]
	watch     optional[time.Duration]
	prune     optional[bool]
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
	o.ifVersion.addFlag(cmd, "if-version", "", ifVersionUsage)
	o.watch.addFlag(cmd, "watch", "", "how long the pods must stay up and ready before the verdict")
	o.prune.addFlag(cmd, "prune", "", "remove the process types that the release lacks")
	return conn.bindStart(cmd, o.run)
}

func (o *rollbackOptions) run(ctx context.Context, s *session, args []string) error {
	if err := refuseEmpty(o.ifVersion); err != nil {
		return err
	}
	request := releasefile.New()
	if len(args) > 0 {
		request.Set("to", args[0], "")
	}
	o.setFields(request)
	o.ifVersion.setField(request, "if_version")
	o.watch.setField(request, "watch_seconds")
	o.prune.setField(request, "prune")
	return startAndFollow(ctx, s, s.podsvc.API.RollbackWithBody, request)
}

func newReleases(sys system) *cobra.Command {
	conn := newConnection(sys, firstRetryForRead)
	cmd := &cobra.Command{
		Use:               "releases [VERSION]",
		Short:             "List the releases that an app can go back to, or show one",
		Example:           "  podsvc releases -n shop\n  podsvc releases -n shop v5",
		Args:              arguments(0, 1),
		ValidArgsFunction: conn.completeArgument(releaseVersions),
	}
	return conn.bind(cmd, requireApp(runReleases))
}

func runReleases(ctx context.Context, s *session, args []string) error {
	if len(args) > 0 {
		return showRelease(ctx, s, args[0])
	}
	list, err := s.releases(ctx)
	if err == nil && len(list.Value.Items) == 0 {
		err = s.explainEmpty(ctx, "")
	}
	if err != nil {
		return err
	}
	return s.answer(list.JSON, func() { s.out.Releases(list.Value.Items) })
}

func showRelease(ctx context.Context, s *session, version string) error {
	release, err := client.Call[verbatim[client.ReleaseDetails]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetRelease(ctx, s.app, version)
	})
	if err != nil {
		return err
	}
	return s.answer(release.JSON, func() { s.out.Release(release.Value) })
}

func newDiff(sys system) *cobra.Command {
	conn := newConnection(sys, firstRetryForRead)
	cmd := &cobra.Command{
		Use:               "diff [FROM] VERSION",
		Short:             "Show what a release changed, or how two differ",
		Long:              "Show what a release changed, or how it differs from another. Of variables, only the names are shown.",
		Example:           "  podsvc diff -n shop v8\n  podsvc diff -n shop v5 v8",
		Args:              arguments(1, 2),
		ValidArgsFunction: conn.complete(releaseVersions),
	}
	return conn.bind(cmd, requireApp(runDiff))
}

func runDiff(ctx context.Context, s *session, args []string) error {
	version, params := args[0], client.GetDiffParams{}
	if len(args) > 1 {
		params.From, version = args[0], args[1]
	}
	if version == "" {
		return errors.New("the second version is empty; give one, or leave it out")
	}
	diff, err := client.Call[verbatim[client.Diff]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetDiff(ctx, s.app, version, &params)
	})
	if err != nil {
		return err
	}
	return s.answer(diff.JSON, func() { s.out.Diff(diff.Value) })
}
