package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

func newPods(sys system) *cobra.Command {
	conn := newConnection(sys, firstRetryForRead)
	cmd := &cobra.Command{
		Use:               "pods [TYPE]",
		Short:             "List an app's pods",
		Example:           "  podsvc pods -n shop\n  podsvc pods -n shop web",
		Args:              arguments(0, 1),
		ValidArgsFunction: conn.completeArgument(processTypes),
	}
	return conn.bind(cmd, requireApp(runPods))
}

func runPods(ctx context.Context, s *session, args []string) error {
	var params client.ListPodsParams
	if len(args) > 0 {
		params.AppType = args[0]
	}
	list, err := client.Call[verbatim[client.PodList]](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return s.podsvc.API.ListPods(ctx, s.app, &params)
	})
	if err == nil && len(list.Value.Items) == 0 {
		err = s.explainEmpty(ctx, params.AppType)
	}
	if err != nil {
		return err
	}
	return s.answer(list.JSON, func() { s.out.Pods(list.Value.Items) })
}
