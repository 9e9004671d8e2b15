package cli

import (
	"context"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

var typeAndCount = regexp.MustCompile(`^([^=]+)=(\d+)$`)

type scaleOptions struct {
	rolloutOptions
	ignoreStuck optional[bool]
}

func newScale(sys system) *cobra.Command {
	var o scaleOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "scale TYPE=N",
		Short:             "Set how many pods a process type has",
		Example:           "  podsvc scale -n shop web=3",
		Args:              arguments(1, 1),
		ValidArgsFunction: conn.completeTypeAndCount,
	}
	o.addFlags(cmd)
	o.ignoreStuck.addFlag(cmd, "ignore-stuck", "", "count a pod that does not go away as gone, even in a scale to 0")
	return conn.bindStart(cmd, o.run)
}

func (o *scaleOptions) run(ctx context.Context, s *session, args []string) error {
	found := typeAndCount.FindStringSubmatch(args[0])
	if found == nil {
		return fmt.Errorf("%q must be a process type and a count, such as web=3", args[0])
	}
	request := releasefile.New()
	request.Set("app_type", found[1], args[0])
	request.Set("replicas", found[2], args[0])
	o.setFields(request)
	o.ignoreStuck.setField(request, "ignore_stuck")
	return startAndFollow(ctx, s, s.podsvc.API.ScaleWithBody, request)
}

type restartOptions struct{ rolloutOptions }

func newRestart(sys system) *cobra.Command {
	var o restartOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "restart TYPE",
		Short:             "Replace a process type's pods, a few at a time",
		Example:           "  podsvc restart -n shop worker",
		Args:              arguments(1, 1),
		ValidArgsFunction: conn.completeArgument(processTypes),
	}
	o.addFlags(cmd)
	return conn.bindStart(cmd, o.run)
}

func (o *restartOptions) run(ctx context.Context, s *session, args []string) error {
	request := releasefile.New()
	request.Set("app_type", args[0], args[0])
	o.setFields(request)
	return startAndFollow(ctx, s, s.podsvc.API.RestartWithBody, request)
}
