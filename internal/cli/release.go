package cli

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

func newRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release -f FILE",
		Short: "Release a version of a whole app, all or nothing",
		Long:  "Release a version of a whole app, all or nothing, and follow the job to its verdict.\nThe file holds the fields of POST /releases, as YAML or JSON.",
		Example: `  podsvc release -n shop -f release.yaml
  podsvc release -n shop -f release.yaml -f production.yaml
  podsvc release -n shop -f release.yaml --version v8 --image registry.example.com/shop:v8 --env-file .env`,
		Args: arguments(0, 0),
	}
	flags := cmd.Flags()
	files := flags.StringArrayP("file", "f", nil, "the release, or - for standard input; a further file is merged into it")
	flags.String("image", "", "replaces the image at the top of the file")
	flags.String("version", "", "replaces the file's version")
	flags.StringArray("env-file", nil, "NAME=value lines, which add to and replace the file's envs; may be repeated")
	addSupersedeFlag(cmd)
	return callsPodsvc(cmd, changesApp, func(ctx context.Context, s *session, _ []string) error {
		request, err := s.readRelease(ctx, *files)
		if err != nil {
			return err
		}
		if err := s.addEnvFiles(ctx, request); err != nil {
			return err
		}
		if err := s.setFromFlags(request, fieldsByFlag{"image": "image", "version": "version", "supersede": "supersede"}); err != nil {
			return err
		}
		return s.startAndFollow(ctx, request, func(ctx context.Context, key string, body io.Reader) (*http.Response, error) {
			return s.server.API.ReleaseWithBody(ctx, s.app, &client.ReleaseParams{IdempotencyKey: key}, jsonType, body)
		})
	})
}

// readRelease reads the files, each over those before it.
func (s *session) readRelease(ctx context.Context, paths []string) (request *releasefile.Request, err error) {
	if len(paths) == 0 {
		return nil, errors.New("name the release's file with -f, or pass -f - for standard input")
	}
	for _, path := range paths {
		name, data, err := s.readFile(ctx, "file", path)
		switch {
		case err != nil:
		case request == nil:
			request, err = releasefile.Read(name, data)
		default:
			err = request.Merge(name, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return request, nil
}

func newRollback() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "rollback [VERSION]",
		Short:             "Go back to an earlier release, with its configuration",
		Long:              "Go back to an earlier release, with its configuration.\nWithout a version, that is the newest one in the history which is not running.",
		Example:           "  podsvc rollback -n shop\n  podsvc rollback -n shop v5 --watch 30s",
		Args:              arguments(0, 1),
		ValidArgsFunction: completingOne(releaseVersions),
	}
	cmd.Flags().Duration("watch", 0, "how long the pods must stay up and ready before the verdict")
	cmd.Flags().Bool("prune", false, "remove the process types that the release lacks")
	addWaitFlags(cmd)
	return callsPodsvc(cmd, changesApp, func(ctx context.Context, s *session, args []string) error {
		request := releasefile.New()
		if len(args) > 0 {
			request.Set("to", args[0], "")
		}
		if err := s.setFromFlags(request, fieldsByFlag{"watch": "watch_seconds", "prune": "prune"}, waitFields()); err != nil {
			return err
		}
		return s.startAndFollow(ctx, request, func(ctx context.Context, key string, body io.Reader) (*http.Response, error) {
			return s.server.API.RollbackWithBody(ctx, s.app, &client.RollbackParams{IdempotencyKey: key}, jsonType, body)
		})
	})
}

func newReleases() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "releases",
		Short:   "List the releases that an app can go back to",
		Example: "  podsvc releases -n shop",
		Args:    arguments(0, 0),
	}
	return callsPodsvc(cmd, needsApp, func(ctx context.Context, s *session, _ []string) error {
		list, err := s.releases(ctx)
		if err == nil && len(list.Value.Items) == 0 {
			_, err = s.status(ctx) // It tells a misspelt app.
		}
		if err != nil {
			return err
		}
		return s.answer(list.JSON, func() { s.out.Releases(list.Value.Items) })
	})
}

func (s *session) releases(ctx context.Context) (remote.Answer[client.ReleaseList], error) {
	return remote.Call[client.ReleaseList](ctx, s.server, func(ctx context.Context) (*http.Response, error) {
		return s.server.API.ListReleases(ctx, s.app)
	})
}
