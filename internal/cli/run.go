package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command once, with the app's image and configuration",
		Long: "Run a command once, in a pod of its own. It reads standard input if that is a pipe or a file, and its output and errors come\n" +
			"on standard output. If a part of what the node has logged is missing, podsvc exits with 1. If the command fails, podsvc exits with its code.",
		Example: "  podsvc run -n shop --from web -- ./manage.py migrate\n  podsvc run -n shop -- psql < fix.sql\n" +
			"  podsvc run -n shop --image busybox:1.37 -- sh -c 'echo hello'",
		Args: arguments(1, -1),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.String("from", "", "the process type whose image and configuration to take (default, without --image: web, or the only one)")
	flags.String("image", "", "the image to run")
	flags.String("version", "", "the pod's version label")
	flags.StringArrayP("env", "e", nil, "NAME=value to add; may be repeated")
	flags.StringArray("env-file", nil, "NAME=value lines to add; may be repeated")
	flags.Duration("timeout", 0, "how long the command may take (default: podsvc's run_timeout)")
	flags.Bool("no-input", false, "leave standard input alone, and give the command an empty one")
	_ = cmd.RegisterFlagCompletionFunc("from", completing(processTypes))
	return callsPodsvc(cmd, changesApp, func(ctx context.Context, s *session, command []string) error {
		request, err := s.runRequest(ctx, command)
		if err != nil {
			return err
		}
		input := s.pipedInput()
		if input != nil {
			request.Set("stdin", true, "")
		}
		job, err := s.start(ctx, request, func(ctx context.Context, key string, body io.Reader) (*http.Response, error) {
			return s.server.API.RunWithBody(ctx, s.app, &client.RunParams{IdempotencyKey: key}, jsonType, body)
		})
		if err != nil {
			return err
		}
		return s.followRun(ctx, job, input)
	})
}

func (s *session) runRequest(ctx context.Context, command []string) (*releasefile.Request, error) {
	request, flags := releasefile.New(), s.cmd.Flags()
	request.Set("command", command, "")
	if err := s.addEnvFiles(ctx, request); err != nil {
		return nil, err
	}
	envs, _ := flags.GetStringArray("env")
	for _, env := range envs {
		name, value, complete := strings.Cut(env, "=")
		if !complete {
			return nil, errors.New("--env must be NAME=value")
		}
		if err := request.SetEnv(name, value, "--env"); err != nil {
			return nil, err
		}
	}
	switch {
	case isSet(flags, "from"):
	case isSet(flags, "image"):
		request.Set("version", "run", "")
	default:
		types, err := processTypes(ctx, s)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(types, "web"):
			request.Set("from", "web", "")
		case len(types) == 1:
			request.Set("from", types[0], "")
		case len(types) == 0:
			return nil, fmt.Errorf("nothing is deployed in %s, so pass --image", s.app)
		default:
			return nil, fmt.Errorf("pass --from with one of %s", strings.Join(types, ", "))
		}
	}
	return request, s.setFromFlags(request, fieldsByFlag{"from": "from", "image": "image", "version": "version", "timeout": "run_timeout"})
}
