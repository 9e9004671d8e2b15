package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
)

const maxHoldSeconds = 300

// hold returns how long the caller wants an answer held for the job's verdict:
// the longer of the wait parameter and the Prefer header's.
func (p *params) hold() time.Duration {
	seconds, _ := p.count("wait")
	seconds = max(seconds, preferredWait(p.request.Header))
	return time.Duration(min(seconds, maxHoldSeconds)) * time.Second
}

// preferredWait returns the seconds of "Prefer: wait=N", or 0. As RFC 7240 asks,
// only the first wait counts, and one that makes no sense is ignored.
func preferredWait(header http.Header) int {
	for preference := range strings.SplitSeq(strings.Join(header.Values("Prefer"), ","), ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(preference, "=")
		if strings.EqualFold(strings.TrimSpace(name), "wait") {
			// Atoi gives 0 for what is no number, and the largest int for one too large.
			seconds, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(value, " \t\""), "s"))
			return max(seconds, 0)
		}
	}
	return 0
}

// writeJob answers with job once it has finished, hold has passed or podsvc
// shuts down, whichever comes first.
func (s *server) writeJob(w http.ResponseWriter, r *http.Request, status int, job *jobs.Record, hold time.Duration) error {
	if hold > 0 {
		w.Header().Set("Preference-Applied", "wait="+strconv.Itoa(int(hold.Seconds())))
		ctx, stop := s.whileAllowed(s.Draining, r)
		defer stop()
		newest := s.awaitVerdict(ctx, r, job, hold)
		// A caller who has lost its rights learns nothing new, but must still learn that its job was accepted.
		if err := revocation(ctx); err == nil {
			job = newest
		} else if status != http.StatusAccepted {
			return err
		}
	}
	redacted, err := s.redactedJob(r, job)
	if err != nil && status != http.StatusAccepted {
		return err
	}
	if err != nil {
		traceOf(r).cause = err // The job was accepted, so answer 202 even if details are left out.
	}
	suggestPoll(w, job)
	return writeJSON(w, status, redacted)
}

// awaitVerdict returns the newest state of job. If that cannot be had it returns
// job itself: an error would make the caller start an accepted job once more.
func (s *server) awaitVerdict(ctx context.Context, r *http.Request, job *jobs.Record, hold time.Duration) *jobs.Record {
	if job.Status.Finished() {
		return job
	}
	ctx, cancel := context.WithTimeout(ctx, hold)
	defer cancel()
	newest, err := s.Jobs.Await(ctx, job.ID, func(job *jobs.Record) bool { return job.Status.Finished() })
	if err != nil {
		traceOf(r).cause = err
		return job
	}
	return newest
}

// suggestPoll tells the caller when to ask about an unfinished job again.
func suggestPoll(w http.ResponseWriter, job *jobs.Record) {
	if !job.Status.Finished() {
		w.Header().Set("Retry-After", "1")
	}
}
