package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
	"github.com/podsvc/podsvc/internal/yamlfile"
)

func newConfig(sys system) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config",
		Short:   "List an app's variables, or change those that outlive releases",
		Long:    "List the names of an app's variables, and whether each comes from the config, which outlives releases, or from the current release.\nNo value is ever shown.",
		Example: "  podsvc config -n shop",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("the arguments are wrong; use \"%[1]s\", \"%[1]s set\" or \"%[1]s unset\"", cmd.CommandPath())
			}
			return nil
		},
	}
	cmd.AddCommand(newConfigSet(sys), newConfigUnset(sys))
	return newConnection(sys, firstRetryForRead).bind(cmd, requireApp(runConfig))
}

func runConfig(ctx context.Context, s *session, _ []string) error {
	config, err := s.config(ctx)
	if err == nil && len(config.Value.Items) == 0 {
		err = s.explainEmpty(ctx, "")
	}
	if err != nil {
		return err
	}
	return s.answer(config.JSON, func() { s.out.Config(config.Value.Items) })
}

func (s *session) config(ctx context.Context) (verbatim[client.Config], error) {
	return client.Call[verbatim[client.Config]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.GetConfig(ctx, s.app)
	})
}

type configSetOptions struct {
	versionOptions
	envFiles []string
}

func newConfigSet(sys system) *cobra.Command {
	var o configSetOptions
	cmd := &cobra.Command{
		Use:   "set {NAME=value... | NAME}",
		Short: "Set variables, and release the app again with them",
		Long: "Set variables of the config, and release the current version again with them. If that fails, the config is as before.\n" +
			"A NAME alone takes its value from standard input, less one final line end. A terminal does not show what is typed.",
		Example: "  podsvc config set -n shop WORKERS=4 LOG_LEVEL=debug\n  podsvc config set -n shop DATABASE_URL\n  podsvc config set -n shop --env-file .env",
	}
	cmd.Flags().StringArrayVar(&o.envFiles, "env-file", nil, "NAME=value lines, or - for standard input; may be repeated")
	o.addFlags(cmd)
	return newConnection(sys, firstRetryForJob).bindStart(cmd, o.run)
}

func (o *configSetOptions) run(ctx context.Context, s *session, pairs []string) error {
	// An argument with no = may be a part of a value, so no message quotes it.
	bare := slices.IndexFunc(pairs, func(pair string) bool { return !strings.Contains(pair, "=") })
	switch {
	case len(pairs)+len(o.envFiles) == 0:
		return errors.New("name what to set: NAME=value, a NAME whose value is on standard input, or --env-file")
	case bare >= 0 && (len(pairs) > 1 || pairs[0] == ""):
		return fmt.Errorf("argument %d is not NAME=value; put a value with spaces in quotes, and give a NAME that reads standard input alone", bare+1)
	case bare >= 0 && slices.Contains(o.envFiles, "-"):
		return errors.New("standard input cannot hold both a value and --env-file")
	}
	request := releasefile.New()
	if err := cmp.Or(requireOneStdin(o.envFiles), o.setFields(request)); err != nil {
		return err
	}
	if err := s.addEnvFilesTo(ctx, request, "set", o.envFiles); err != nil {
		return err
	}
	if bare >= 0 {
		value, err := s.readValue(ctx, pairs[0])
		if err != nil {
			return err
		}
		pairs = []string{pairs[0] + "=" + value}
	}
	if err := setPairs(request, "set", pairs, "the command line"); err != nil {
		return err
	}
	return startAndFollow(ctx, s, s.podsvc.API.ChangeConfigWithBody, request)
}

// readValue reads a variable's value from standard input. An empty one is refused: in a pipeline, the command before has failed.
func (c *console) readValue(ctx context.Context, name string) (value string, err error) {
	if keyboard := c.keyboard(); keyboard != nil {
		value, err = c.askUnseen(ctx, keyboard, "The value of "+name+" (not shown): ")
	} else {
		value, err = c.readPipedValue(ctx, name)
	}
	if err == nil && value == "" {
		err = fmt.Errorf("standard input has no value for %[1]s; for an empty one, write %[1]s=", name)
	}
	return value, err
}

func (c *console) readPipedValue(ctx context.Context, name string) (string, error) {
	source, data, err := c.readFile(ctx, "-", requestFile())
	value := strings.TrimPrefix(string(data), "\uFEFF")
	switch isUTF16 := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")); {
	case err != nil:
	case isUTF16:
		value, err = yamlfile.Text(source, data)
	case !utf8.Valid(data):
		err = notText(name)
	}
	if line, hasEnd := strings.CutSuffix(value, "\n"); hasEnd {
		value = strings.TrimSuffix(line, "\r")
	}
	return value, err
}

type configUnsetOptions struct{ versionOptions }

func newConfigUnset(sys system) *cobra.Command {
	var o configUnsetOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "unset NAME...",
		Short:             "Remove variables, and release the app again without them",
		Long:              "Remove variables from the config and from the current release's envs, and release that again. If it fails, the config is as before.",
		Example:           "  podsvc config unset -n shop LOG_LEVEL",
		Args:              arguments(1, -1),
		ValidArgsFunction: conn.complete(variableNames),
	}
	o.addFlags(cmd)
	return conn.bindStart(cmd, o.run)
}

func (o *configUnsetOptions) run(ctx context.Context, s *session, names []string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "=") }); i >= 0 {
		return fmt.Errorf("argument %d has an =; unset takes only names", i+1)
	}
	request := releasefile.New()
	request.Set("unset", names, "")
	if err := o.setFields(request); err != nil {
		return err
	}
	return startAndFollow(ctx, s, s.podsvc.API.ChangeConfigWithBody, request)
}
