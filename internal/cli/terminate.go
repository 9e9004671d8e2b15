package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type terminateOptions struct {
	all, yes               bool
	ignoreStuck, supersede optional[bool]
}

func newTerminate(sys system) *cobra.Command {
	var o terminateOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "terminate {TYPE | --all}",
		Short:             "Remove a process type, or the whole app",
		Example:           "  podsvc terminate -n shop worker\n  podsvc terminate -n shop --all",
		Args:              arguments(0, 1),
		ValidArgsFunction: conn.completeArgument(processTypes),
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "remove all process types and pods, the history and the config, for good")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask before --all")
	o.ignoreStuck.addFlag(cmd, "ignore-stuck", "", "count a pod that does not go away as gone")
	o.supersede.addFlag(cmd, "supersede", "", supersedeUsage)
	return conn.bindStart(cmd, o.run)
}

func (o *terminateOptions) run(ctx context.Context, s *session, args []string) error {
	request := releasefile.New()
	switch {
	case o.all == (len(args) > 0):
		return errors.New("name one process type, or else pass --all for the whole app")
	case o.all:
		if err := o.confirmAll(ctx, s); err != nil {
			return err
		}
		request.Set("all", true, "--all")
	default:
		request.Set("app_type", args[0], args[0])
	}
	o.ignoreStuck.setField(request, "ignore_stuck")
	o.supersede.setField(request, "supersede")
	return startAndFollow(ctx, s, s.podsvc.API.TerminateWithBody, request)
}

func (o *terminateOptions) confirmAll(ctx context.Context, s *session) error {
	loss := fmt.Sprintf("removes all of %s for good: its pods, its history of releases and its config", s.app)
	if o.yes {
		s.log.Say("This %s.", loss)
		return nil
	}
	keyboard := s.keyboard()
	if keyboard == nil {
		return fmt.Errorf("--all %s; there is no terminal to ask on, so pass --yes", loss)
	}
	s.prompt.Say("This %s.", loss)
	agreed, err := s.confirm(ctx, keyboard, "Go on?")
	if err == nil && !agreed {
		return verbFailed{errors.New("nothing has been removed")}
	}
	return err
}
