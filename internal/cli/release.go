package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

const ifVersionUsage = "fail, and change nothing, unless this version is current when the job's turn comes"

// versionOptions are those of the verbs that make a new version.
type versionOptions struct {
	version, ifVersion                      optional[string]
	watchSeconds, canaryPods, canarySeconds optional[int]
	supersede                               optional[bool]
}

func (o *versionOptions) addFlags(cmd *cobra.Command) {
	o.version.addFlag(cmd, "version", "", "the new version (default: the next v<N>)")
	o.ifVersion.addFlag(cmd, "if-version", "", ifVersionUsage)
	o.watchSeconds.addFlag(cmd, "watch-seconds", "", "how long all pods must stay up and ready before the verdict")
	o.canaryPods.addFlag(cmd, "canary-pods", "", "how many new pods of each type are tried first; 0 for none")
	o.canarySeconds.addFlag(cmd, "canary-seconds", "", "how long those must stay up and ready")
	o.supersede.addFlag(cmd, "supersede", "", supersedeUsage)
}

func (o *versionOptions) setFields(request *releasefile.Request) error {
	o.version.setField(request, "version")
	o.ifVersion.setField(request, "if_version")
	o.watchSeconds.setField(request, "watch_seconds")
	o.supersede.setField(request, "supersede")
	return cmp.Or(refuseEmpty(o.version, o.ifVersion), o.canaryPods.setFieldIn(request, "canary", "pods"), o.canarySeconds.setFieldIn(request, "canary", "seconds"))
}

type releaseOptions struct {
	versionOptions
	files, envs, envFiles []string
	image, base           optional[string]
	plan                  bool
}

func newRelease(sys system) *cobra.Command {
	var o releaseOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:   "release",
		Short: "Release a version of a whole app, all or nothing",
		Long: "Release a version of a whole app, all or nothing, and follow the job to its verdict.\n" +
			"The file holds the fields of POST /releases, as YAML or JSON, and a flag replaces the field of its name.\n" +
			"With no file, the flags change the current release.",
		Example: `  podsvc release -n shop -f release.yaml
  podsvc release -n shop -f release.yaml -f production.yaml --plan
  podsvc release -n shop -f release.yaml --canary-pods 2 --canary-seconds 120
  podsvc release -n shop -f release.yaml --version v8 --image registry.example.com/shop:v8 --env-file .env
  podsvc release -n shop --image registry.example.com/shop:v9 --if-version v8 --meta commit=4f2a`,
		Args: arguments(0, 0),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.files, "file", "f", nil, "the release, or - for standard input; a further file is merged into it")
	flags.StringArrayVarP(&o.envs, "env", "e", nil, "NAME=value, which adds to and replaces the release's envs; may be repeated")
	flags.StringArrayVar(&o.envFiles, "env-file", nil, "NAME=value lines, which do the same; may be repeated")
	flags.BoolVar(&o.plan, "plan", false, "only show what would change; the exit code is 1 if the release could not start")
	o.image.addFlag(cmd, "image", "", "replaces the image at the top of the release")
	o.base.addFlag(cmd, "base", "", "current, or a version in the history: the release that the files and flags change")
	o.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("base", conn.complete(releaseVersions))
	return conn.bindStart(cmd, o.run)
}

func (o *releaseOptions) run(ctx context.Context, s *session, _ []string) error {
	request, err := o.request(ctx, s.console)
	switch {
	case err != nil:
		return err
	case o.plan:
		return s.showPlan(ctx, request)
	default:
		return startAndFollow(ctx, s, s.podsvc.API.ReleaseWithBody, request)
	}
}

// request reads the files, each over those before it, and lays the env files and the flags over them.
func (o *releaseOptions) request(ctx context.Context, c *console) (*releasefile.Request, error) {
	if len(o.files)+len(o.envs)+len(o.envFiles) == 0 && !o.image.given() && !o.base.given() {
		return nil, errors.New("name the release's file with -f, or change the current release with --image, --env or --env-file")
	}
	if err := cmp.Or(requireOneStdin(slices.Concat(o.files, o.envFiles)), refuseEmpty(o.image, o.base)); err != nil {
		return nil, err
	}
	var files []releasefile.File
	for _, path := range o.files {
		name, data, err := c.readFile(ctx, path, requestFile())
		if err != nil {
			return nil, fmt.Errorf("--file: %w", err)
		}
		files = append(files, releasefile.File{Name: name, Data: data})
	}
	request, err := releasefile.ReadAll(files, o.base.given())
	if err != nil {
		return nil, err
	}
	if err := c.addEnvFiles(ctx, request, o.envFiles); err != nil {
		return nil, err
	}
	if len(files) == 0 {
		request.Set("base", "current", "")
	}
	o.base.setField(request, "base")
	o.image.setField(request, "image")
	return request, cmp.Or(setPairs(request, "envs", o.envs, "--env"), o.setFields(request))
}

func (s *session) showPlan(ctx context.Context, request *releasefile.Request) error {
	if err := s.addMeta(request); err != nil {
		return err
	}
	body := request.Body()
	plan, err := client.Call[verbatim[client.Plan]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.PlanWithBody(ctx, s.app, "application/json", bytes.NewReader(body))
	})
	if err != nil {
		return withPlaces(err, request)
	}
	if err := s.answer(plan.JSON, func() { s.out.Plan(plan.Value) }); err != nil || len(plan.Value.Problems) == 0 {
		return err
	}
	return exitCode(exitFailed)
}
