package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

var typeAndCount = regexp.MustCompile(`^([^=]+)=(\d+)$`)

func newScale() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "scale TYPE=N",
		Short:             "Set how many pods a process type has",
		Example:           "  podsvc scale -n shop web=3",
		Args:              arguments(1, 1),
		ValidArgsFunction: completingTypeAndCount,
	}
	addWaitFlags(cmd)
	cmd.Flags().Bool("ignore-stuck", false, "count a pod that does not go away as gone, even in a scale to 0")
	return callsPodsvc(cmd, changesApp, func(ctx context.Context, s *session, args []string) error {
		found := typeAndCount.FindStringSubmatch(args[0])
		if found == nil {
			return fmt.Errorf("%q must be a process type and a count, such as web=3", args[0])
		}
		request := releasefile.New()
		request.Set("app_type", found[1], args[0])
		request.Set("replicas", found[2], args[0])
		if err := s.setFromFlags(request, waitFields(), fieldsByFlag{"ignore-stuck": "ignore_stuck"}); err != nil {
			return err
		}
		return s.startAndFollow(ctx, request, func(ctx context.Context, key string, body io.Reader) (*http.Response, error) {
			return s.server.API.ScaleWithBody(ctx, s.app, &client.ScaleParams{IdempotencyKey: key}, jsonType, body)
		})
	})
}

func newRestart() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "restart TYPE",
		Short:             "Replace a process type's pods, a few at a time",
		Example:           "  podsvc restart -n shop worker",
		Args:              arguments(1, 1),
		ValidArgsFunction: completingOne(processTypes),
	}
	addWaitFlags(cmd)
	return callsPodsvc(cmd, changesApp, func(ctx context.Context, s *session, args []string) error {
		request := releasefile.New()
		request.Set("app_type", args[0], args[0])
		if err := s.setFromFlags(request, waitFields()); err != nil {
			return err
		}
		return s.startAndFollow(ctx, request, func(ctx context.Context, key string, body io.Reader) (*http.Response, error) {
			return s.server.API.RestartWithBody(ctx, s.app, &client.RestartParams{IdempotencyKey: key}, jsonType, body)
		})
	})
}
