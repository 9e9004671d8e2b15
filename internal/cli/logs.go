package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/display"
)

type logsOptions struct {
	follow, previous, timestamps bool
	since                        string
	tail                         int64
}

func newLogs(sys system) *cobra.Command {
	var o logsOptions
	conn := newConnection(sys, firstRetryForRead)
	cmd := &cobra.Command{
		Use:               "logs [TYPE]",
		Short:             "Show what an app's pods print",
		Example:           "  podsvc logs -n shop --since 10m\n  podsvc logs -n shop web -f --tail 20",
		Args:              arguments(0, 1),
		ValidArgsFunction: conn.completeArgument(processTypes),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.follow, "follow", "f", false, "keep showing new lines, also of new pods")
	flags.BoolVarP(&o.previous, "previous", "p", false, "show what each pod that has restarted printed before that")
	flags.StringVar(&o.since, "since", "", "only lines newer than a duration, such as 10m, or an RFC 3339 time")
	flags.BoolVar(&o.timestamps, "timestamps", false, "show each line's time")
	flags.Int64Var(&o.tail, "tail", -1, "only this many of each pod's last lines; -1 for all")
	return conn.bind(cmd, requireApp(o.run))
}

func (o *logsOptions) run(ctx context.Context, s *session, args []string) error {
	params := client.GetAppLogParams{Follow: o.follow, Previous: o.previous, Since: o.since}
	if len(args) > 0 {
		params.AppType = args[0]
	}
	if o.tail >= 0 {
		params.Tail = &o.tail
	}
	isEmpty := true
	err := s.podsvc.FollowAppLog(ctx, s.app, params, func(line client.AppLogLine) (err error) {
		isEmpty = isEmpty && line.Pod == ""
		switch {
		case s.json:
			err = display.JSON(s.stdout, line, "")
		case line.Pod == "":
			s.log.Say("%s", line.Text)
		case o.timestamps:
			_, err = fmt.Fprintln(s.stdout, line.Pod, line.Time.Format(time.RFC3339Nano), line.Text)
		default:
			_, err = fmt.Fprintln(s.stdout, line.Pod, line.Text)
		}
		return err
	})
	if err == nil && isEmpty && params.AppType != "" {
		return s.explainEmpty(ctx, params.AppType)
	}
	return err
}
