package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
	"github.com/podsvc/podsvc/internal/phrase"
)

// checkTypes refuses a process type that is named twice or is not the app's, so that a slip does not leave a change half made.
func (s *session) checkTypes(ctx context.Context, types []string) error {
	for i, appType := range types {
		if slices.Contains(types[:i], appType) {
			return fmt.Errorf("%s is given twice; keep one", appType)
		}
	}
	known, err := processTypes(ctx, s)
	if err != nil {
		return err
	}
	for _, appType := range types {
		if !slices.Contains(known, appType) {
			return fmt.Errorf("%s has no process type %q%s", s.app, appType, phrase.Suggestion(appType, known))
		}
	}
	return nil
}

// startAndFollowEach starts a job for each process type. They run side by side, and are shown one after the other.
func startAndFollowEach[P any](ctx context.Context, s *session, method startMethod[P], types []string, requestFor func(appType string) *releasefile.Request) error {
	var jobs []jobAnswer
	key := cmp.Or(s.idempotencyKey, rand.Text())
	for _, appType := range types {
		job, err := startWithKey(ctx, s, method, requestFor(appType), key, ":"+appType)
		if err != nil {
			return s.withOtherJobs(err, jobs)
		}
		jobs = append(jobs, job)
	}
	var verdicts []json.RawMessage
	var failure error
	for i, job := range jobs {
		job, err := s.followToVerdict(ctx, job)
		if err != nil {
			return s.withOtherJobs(err, jobs[i+1:])
		}
		s.log.Verdict(job.Value, true)
		if verdicts = append(verdicts, job.JSON); job.Value.Status != client.JobStatusSucceeded {
			failure = exitCode(exitFailed)
		}
	}
	return cmp.Or(s.answer(map[string]any{"items": verdicts}, func() {}), failure)
}

// withOtherJobs adds to the error about one process type the jobs that the verb has started for others.
func (s *session) withOtherJobs(err error, others []jobAnswer) error {
	if len(others) == 0 {
		return err
	}
	var lines []string
	if earlier, ok := errors.AsType[errorWithAdvice](err); ok {
		lines = append(lines, earlier.advice)
	}
	lines = append(lines, "That is about one process type. The jobs of these have started, and go on:")
	for _, job := range others {
		lines = append(lines, "  "+job.Value.Target+": "+s.commandLine("job", job.Value.ID))
	}
	return errorWithAdvice{err, strings.Join(lines, "\n")}
}
