package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type runOptions struct {
	from, image, version optional[string]
	envs, envFiles       []string
	timeout              optional[time.Duration]
	noInput, detach, tty bool
}

func newRun(sys system) *cobra.Command {
	var o runOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command once, with the app's image and configuration",
		Long: "Run a command once, in a pod of its own. It reads standard input if that is a pipe or a file, and its output and errors come\n" +
			"on standard output. If a part of what the node has logged is missing, podsvc exits with 1. If the command fails, podsvc exits with its code.\n" +
			"With no command, --from names a process type with a schedule, which then runs now.",
		Example: "  podsvc run -n shop --from web -- ./manage.py migrate\n  podsvc run -n shop -- psql < fix.sql\n" +
			"  podsvc run -n shop -t -- bash\n" +
			"  podsvc run -n shop --detach -- ./manage.py reindex\n" +
			"  podsvc run -n shop --image busybox:1.37 -- sh -c 'echo hello'",
		Args: arguments(0, -1),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	o.from.addFlag(cmd, "from", "", "the process type whose image and configuration to take (default, without --image: web, or the only one)")
	o.image.addFlag(cmd, "image", "", "the image to run")
	o.version.addFlag(cmd, "version", "", "the pod's version label")
	o.timeout.addFlag(cmd, "timeout", "", "how long the command may take (default: podsvc's run_timeout)")
	flags.StringArrayVarP(&o.envs, "env", "e", nil, "NAME=value to add; may be repeated")
	flags.StringArrayVar(&o.envFiles, "env-file", nil, "NAME=value lines to add; may be repeated")
	flags.BoolVar(&o.noInput, "no-input", false, "leave standard input alone, and give the command an empty one")
	flags.BoolVarP(&o.detach, "detach", "d", false, "print the job's id and leave it running; the command gets no input")
	flags.BoolVarP(&o.tty, "tty", "t", false, "give the command this terminal, and store nothing that is typed or shown")
	_ = cmd.RegisterFlagCompletionFunc("from", conn.complete(processTypes))
	return conn.bindStart(cmd, o.run)
}

func (o *runOptions) run(ctx context.Context, s *session, command []string) error {
	if o.tty {
		return o.runWithTerminal(ctx, s, command)
	}
	request, err := o.request(ctx, s, command)
	if err != nil {
		return err
	}
	var input io.Reader
	if !o.noInput && !slices.Contains(o.envFiles, "-") && isPipeOrFile(s.stdin) {
		input = s.stdin
	}
	if o.detach {
		return s.startDetached(ctx, request, input)
	}
	if input != nil {
		request.Set("stdin", true, "")
	}
	job, err := start(ctx, s, s.podsvc.API.RunWithBody, request)
	if err != nil {
		return err
	}
	return s.followRun(ctx, job, input)
}

func (o *runOptions) runWithTerminal(ctx context.Context, s *session, command []string) error {
	if o.detach || o.noInput || s.json || slices.Contains(o.envFiles, "-") {
		return errors.New("--tty takes over standard input and output, so it cannot go with --detach, --no-input, -o json or --env-file -")
	}
	terminal, err := s.terminal()
	if err != nil {
		return err
	}
	request, err := o.request(ctx, s, command)
	if err != nil {
		return err
	}
	return s.runConsole(ctx, terminal, request)
}

func (o *runOptions) request(ctx context.Context, s *session, command []string) (*releasefile.Request, error) {
	request := releasefile.New()
	if err := cmp.Or(requireOneStdin(o.envFiles), refuseEmpty(o.from, o.image, o.version)); err != nil {
		return nil, err
	}
	if len(command) > 0 {
		request.Set("command", command, "")
	} else if err := o.requireSchedule(ctx, s); err != nil {
		return nil, err
	}
	if err := s.addEnvFiles(ctx, request, o.envFiles); err != nil {
		return nil, err
	}
	for _, env := range o.envs {
		name, value, complete := strings.Cut(env, "=")
		if !complete {
			return nil, errors.New("--env must be NAME=value")
		}
		if err := request.SetIn("envs", name, value, "--env"); err != nil {
			return nil, err
		}
	}
	switch {
	case o.from.given():
	case o.image.given():
		request.Set("version", "run", "")
	default:
		from, err := defaultProcessType(ctx, s)
		if err != nil {
			return nil, err
		}
		request.Set("from", from, "")
	}
	o.from.setField(request, "from")
	o.image.setField(request, "image")
	o.version.setField(request, "version")
	o.timeout.setField(request, "run_timeout")
	return request, nil
}

// requireSchedule keeps a forgotten command from starting one more server or worker.
func (o *runOptions) requireSchedule(ctx context.Context, s *session) error {
	if o.from.given() {
		status, err := s.status(ctx)
		isScheduled := func(p client.ProcessStatus) bool { return p.AppType == o.from.value && p.Schedule != "" }
		if err != nil || slices.ContainsFunc(status.Value.Processes, isScheduled) {
			return err
		}
	}
	return errors.New("give a command after --, or name a process type that has a schedule with --from")
}

func defaultProcessType(ctx context.Context, s *session) (string, error) {
	types, err := processTypes(ctx, s)
	switch {
	case err != nil:
		return "", err
	case slices.Contains(types, "web"):
		return "web", nil
	case len(types) == 1:
		return types[0], nil
	case len(types) == 0:
		return "", fmt.Errorf("nothing is deployed in %s, so pass --image", s.app)
	default:
		return "", fmt.Errorf("pass --from with one of %s", strings.Join(types, ", "))
	}
}
