package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

func newLogs() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logs [TYPE]",
		Short:             "Show what an app's pods print",
		Example:           "  podsvc logs -n shop --since 10m\n  podsvc logs -n shop web -f --tail 20",
		Args:              arguments(0, 1),
		ValidArgsFunction: completingOne(processTypes),
	}
	var params client.GetAppLogParams
	flags := cmd.Flags()
	flags.BoolVarP(&params.Follow, "follow", "f", false, "keep showing new lines, also of new pods")
	flags.StringVar(&params.Since, "since", "", "only lines newer than a duration, such as 10m, or an RFC 3339 time")
	timestamps := flags.Bool("timestamps", false, "show each line's time")
	tail := flags.Int64("tail", -1, "only this many of each pod's last lines; -1 for all")
	return callsPodsvc(cmd, needsApp, func(ctx context.Context, s *session, args []string) error {
		if len(args) > 0 {
			params.AppType = args[0]
		}
		if *tail >= 0 {
			params.Tail = tail
		}
		return s.server.AppLog(ctx, s.app, params, func(line remote.LogLine) (err error) {
			switch {
			case s.json:
				err = display.JSON(s.stdout, line, "")
			case line.Pod == "":
				s.log.Say("%s", line.Text)
			case *timestamps:
				_, err = fmt.Fprintln(s.stdout, line.Pod, line.Time.Format(time.RFC3339Nano), line.Text)
			default:
				_, err = fmt.Fprintln(s.stdout, line.Pod, line.Text)
			}
			return err
		})
	})
}
