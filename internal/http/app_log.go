package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/podsvc/podsvc/internal/logs/applog"
)

var errShuttingDown = errors.New("this replica is shutting down")

func (s *server) getAppLog(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	options := applog.Options{AppType: params.labelValue("app_type")}
	options.Follow, options.Previous, options.Timestamps = params.flag("follow"), params.flag("previous"), params.flag("timestamps")
	if options.Follow && options.Previous {
		params.reject("previous", "reads runs that have ended, so it cannot go with follow")
	}
	options.TailLines, options.SinceTime = logRange(params)
	if err := params.err(); err != nil {
		return err
	}
	if err := s.Cluster.CheckApp(r.Context(), namespaceOf(r)); err != nil {
		return err
	}
	slots := s.slots.NewShare(namespaceOf(r))
	defer slots.ShrinkTo(0)
	write, err := s.AppLogs.Open(namespaceOf(r), options, slots)
	if err != nil {
		return fmt.Errorf("%w, and --max-streams allows %d in all; try again shortly, or narrow it down with app_type", err, s.MaxStreams)
	}
	ctx, stop := s.whileLogIsRead(r, options.Follow)
	defer stop()
	streamLog(ctx, w, r, options.Follow, "[podsvc: no new lines]\n", func(out io.Writer) error {
		err := write(ctx, out)
		// Behind a proxy, nothing else tells a log that was cut from one that has ended.
		if ctx.Err() != nil {
			_, _ = fmt.Fprintf(out, "[podsvc: the log stops here: %v]\n", cmp.Or(revocation(ctx), errShuttingDown))
		}
		return err
	})
	return nil
}
