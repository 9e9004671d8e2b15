package httpapi

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *server) getPodLog(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	name, options := params.podName(), corev1.PodLogOptions{
		Container: params.text("container"), Follow: params.flag("follow"), Previous: params.flag("previous"), Timestamps: params.flag("timestamps"),
	}
	options.TailLines, options.SinceTime = logRange(params)
	if err := params.err(); err != nil {
		return err
	}
	freeSlot, err := s.takeSlot(namespaceOf(r), true)
	if err != nil {
		return err
	}
	defer freeSlot()
	ctx, stop := s.whileLogIsRead(r, options.Follow)
	defer stop()
	log, err := s.Cluster.Logs(ctx, namespaceOf(r), name, options)
	if err != nil && ctx.Err() != nil {
		return cmp.Or(revocation(ctx), error(refusal{http.StatusServiceUnavailable, "podsvc is stopping; try again shortly"}))
	}
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	// The bytes are the pod's alone, so no line of podsvc's may stand among them.
	streamLog(ctx, w, r, options.Follow, "", func(out io.Writer) error {
		_, err := io.Copy(out, log)
		if ctx.Err() == nil {
			return err
		}
		return nil
	})
	return nil
}

// whileLogIsRead is whileAllowed for a log. Only one with no end is cut short by a shutdown; any other would pass for whole.
func (s *server) whileLogIsRead(r *http.Request, follow bool) (context.Context, context.CancelFunc) {
	if follow {
		return s.whileAllowed(s.Draining, r)
	}
	return s.whileAllowed(context.Background(), r)
}

// logRange returns the parameters tail and since, each of which may be absent.
func logRange(params *params) (tail *int64, since *metav1.Time) {
	if lines, given := params.count("tail"); given {
		tail = new(int64(lines))
	}
	if text := params.text("since"); text != "" {
		at, ok := parseSince(text, time.Now())
		if !ok {
			params.reject("since", "must be seconds (90), a duration (1h30m) or an RFC 3339 time (2026-03-02T09:14:00Z)")
		}
		since = orNull(metav1.NewTime(at))
	}
	return tail, since
}

// parseSince reads a time, or how long before now it was.
func parseSince(text string, now time.Time) (since time.Time, ok bool) {
	// An offset's plus sign arrives as a space unless the caller escapes it.
	if at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1)); err == nil {
		return at, true
	}
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	ago, err := time.ParseDuration(text)
	return now.Add(-ago), err == nil && ago >= 0
}
