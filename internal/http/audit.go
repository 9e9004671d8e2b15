package httpapi

import (
	"net/http"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
)

// attempt is what the audit line says of a start, a cancel, an input or an attach. It is filled in as
// far as the request gets.
type attempt struct {
	// action is empty if the route is not audited, or its line has been written.
	action                            string
	namespace, target, version, image string
	meta                              map[string]string
	replayed                          bool
	// denial says why the caller got a 401 or a 403.
	denial string
}

// setJob notes the job that the request started or named.
func (t *trace) setJob(job *jobs.Record) {
	t.job = job.ID
	t.attempt.namespace, t.attempt.target, t.attempt.version, t.attempt.image = job.Namespace, job.Target, job.Version, job.Image
}

// audit writes the audit line of a request that starts or cancels a job, sends it input or attaches to it.
// A second call for the same request does nothing.
func (s *server) audit(r *http.Request, status int) {
	t := traceOf(r)
	a := t.attempt
	if a.action == "" {
		return
	}
	t.attempt.action = ""

	fields := []zap.Field{
		zap.String("caller", t.caller.Name),
		zap.String("action", a.action),
		zap.String("outcome", a.outcome(status)),
		zap.Int("status", status),
	}
	for _, field := range [][2]string{
		{"namespace", a.namespace}, {"target", a.target}, {"version", a.version}, {"image", a.image},
		{"job_id", t.job}, {"denial", a.denial}, {"remote", r.RemoteAddr}, {"request_id", t.id},
	} {
		if field[1] != "" {
			fields = append(fields, zap.String(field[0], clip(field[1])))
		}
	}
	if len(a.meta) > 0 {
		fields = append(fields, zap.Any("meta", a.meta))
	}
	s.Audit.Info("audit", fields...)
}

func (a attempt) outcome(status int) string {
	switch {
	case status == http.StatusAccepted && a.replayed:
		return "replayed"
	case status == http.StatusAccepted, status == http.StatusNoContent, status == http.StatusSwitchingProtocols:
		return "accepted"
	case status < statusCallerLeft:
		return "refused"
	default:
		return "unknown" // A write whose answer did not come may have been made.
	}
}
