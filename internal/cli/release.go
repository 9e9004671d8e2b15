package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type releaseOptions struct {
	files, envFiles           []string
	image, version            optional[string]
	canaryPods, canarySeconds optional[int]
	supersede                 optional[bool]
}

func newRelease(sys system) *cobra.Command {
	var o releaseOptions
	cmd := &cobra.Command{
		Use:   "release -f FILE",
		Short: "Release a version of a whole app, all or nothing",
		Long:  "Release a version of a whole app, all or nothing, and follow the job to its verdict.\nThe file holds the fields of POST /releases, as YAML or JSON.",
		Example: `  podsvc release -n shop -f release.yaml
  podsvc release -n shop -f release.yaml -f production.yaml
  podsvc release -n shop -f release.yaml --canary-pods 2 --canary-seconds 120
  podsvc release -n shop -f release.yaml --version v8 --image registry.example.com/shop:v8 --env-file .env`,
		Args: arguments(0, 0),
	}
	cmd.Flags().StringArrayVarP(&o.files, "file", "f", nil, "the release, or - for standard input; a further file is merged into it")
	cmd.Flags().StringArrayVar(&o.envFiles, "env-file", nil, "NAME=value lines, which add to and replace the file's envs; may be repeated")
	o.image.addFlag(cmd, "image", "", "replaces the image at the top of the file")
	o.version.addFlag(cmd, "version", "", "replaces the file's version")
	o.canaryPods.addFlag(cmd, "canary-pods", "", "replaces the file's canary.pods: how many new pods of each type are tried first; 0 for none")
	o.canarySeconds.addFlag(cmd, "canary-seconds", "", "replaces the file's canary.seconds: how long those must stay up and ready")
	o.supersede.addFlag(cmd, "supersede", "", supersedeUsage)
	return newConnection(sys, firstRetryForJob).bindStart(cmd, o.run)
}

func (o *releaseOptions) run(ctx context.Context, s *session, _ []string) error {
	request, err := o.request(ctx, s.console)
	if err != nil {
		return err
	}
	return startAndFollow(ctx, s, s.podsvc.API.ReleaseWithBody, request)
}

// request reads the files, each over those before it, and lays the env files and the flags over them.
func (o *releaseOptions) request(ctx context.Context, c *console) (request *releasefile.Request, err error) {
	if len(o.files) == 0 {
		return nil, errors.New("name the release's file with -f, or pass -f - for standard input")
	}
	if err := cmp.Or(requireOneStdin(slices.Concat(o.files, o.envFiles)), refuseEmpty(o.image, o.version)); err != nil {
		return nil, err
	}
	for _, path := range o.files {
		name, data, err := c.readFile(ctx, path, requestFile())
		switch {
		case err != nil:
			err = fmt.Errorf("--file: %w", err)
		case request == nil:
			request, err = releasefile.Read(name, data)
		default:
			err = request.Merge(name, data)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.addEnvFiles(ctx, request, o.envFiles); err != nil {
		return nil, err
	}
	o.image.setField(request, "image")
	o.version.setField(request, "version")
	o.supersede.setField(request, "supersede")
	return request, cmp.Or(o.canaryPods.setFieldIn(request, "canary", "pods"), o.canarySeconds.setFieldIn(request, "canary", "seconds"))
}
