package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

type restartOptions struct{ rolloutOptions }

func newRestart(sys system) *cobra.Command {
	var o restartOptions
	conn := newConnection(sys, firstRetryForJob)
	cmd := &cobra.Command{
		Use:               "restart [TYPE...]",
		Short:             "Replace the pods of process types or of the whole app, a few at a time",
		Example:           "  podsvc restart -n shop worker\n  podsvc restart -n shop",
		Args:              arguments(0, -1),
		ValidArgsFunction: conn.complete(processTypes),
	}
	o.addFlags(cmd)
	return conn.bindStart(cmd, o.run)
}

func (o *restartOptions) run(ctx context.Context, s *session, types []string) (err error) {
	switch len(types) {
	case 1:
		return startAndFollow(ctx, s, s.podsvc.API.RestartWithBody, o.request(types[0]))
	case 0:
		types, err = s.unscheduledTypes(ctx)
	default:
		err = s.checkTypes(ctx, types)
	}
	if err != nil {
		return err
	}
	return startAndFollowEach(ctx, s, s.podsvc.API.RestartWithBody, types, o.request)
}

func (o *restartOptions) request(appType string) *releasefile.Request {
	request := releasefile.New()
	request.Set("app_type", appType, appType)
	o.setFields(request)
	return request
}

// unscheduledTypes leaves out the processes with a schedule, which get a new pod for each run anyway.
func (s *session) unscheduledTypes(ctx context.Context) (types []string, err error) {
	status, err := s.status(ctx)
	if err != nil {
		return nil, err
	}
	for _, process := range status.Value.Processes {
		if process.Schedule == "" {
			types = append(types, process.AppType)
		}
	}
	if len(types) == 0 {
		return nil, fmt.Errorf("%s has no process to restart", s.app)
	}
	return types, nil
}
