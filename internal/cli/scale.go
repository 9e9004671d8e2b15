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
		Use:               "scale TYPE=N...",
		Short:             "Set how many pods process types have",
		Example:           "  podsvc scale -n shop web=3\n  podsvc scale -n shop web=2 worker=2",
		Args:              arguments(1, -1),
		ValidArgsFunction: conn.completeTypeAndCount,
	}
	o.addFlags(cmd)
	o.ignoreStuck.addFlag(cmd, "ignore-stuck", "", "count a pod that does not go away as gone, even in a scale to 0")
	return conn.bindStart(cmd, o.run)
}

func (o *scaleOptions) run(ctx context.Context, s *session, args []string) error {
	types, counts := []string{}, map[string]string{}
	for _, arg := range args {
		found := typeAndCount.FindStringSubmatch(arg)
		if found == nil {
			return fmt.Errorf("%q must be a process type and a count, such as web=3", arg)
		}
		types, counts[found[1]] = append(types, found[1]), found[2]
	}
	requestFor := func(appType string) *releasefile.Request {
		request, arg := releasefile.New(), appType+"="+counts[appType]
		request.Set("app_type", appType, arg)
		request.Set("replicas", counts[appType], arg)
		o.setFields(request)
		o.ignoreStuck.setField(request, "ignore_stuck")
		return request
	}
	if len(types) == 1 {
		return startAndFollow(ctx, s, s.podsvc.API.ScaleWithBody, requestFor(types[0]))
	}
	if err := s.checkTypes(ctx, types); err != nil {
		return err
	}
	return startAndFollowEach(ctx, s, s.podsvc.API.ScaleWithBody, types, requestFor)
}
