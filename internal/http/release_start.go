package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
	"github.com/podsvc/podsvc/internal/status"
)

// These jobs take the rights to what they would do now, which depends on the app's process types and on its history.

func (s *server) releaseSubmission(r *http.Request, body []byte) (jobs.Submission, error) {
	release, err := s.readRelease(r, body)
	if err != nil {
		return jobs.Submission{}, err
	}
	return s.submissionOf(r, release)
}

func (s *server) submissionOf(r *http.Request, release spec.Release) (jobs.Submission, error) {
	sub := scheduler.PlanRelease(release)
	if release.Base == "" {
		return withRights(sub, rights.ToRelease(release, s.Cluster.Live(sub.Namespace))), nil
	}
	return s.withRightsTo(r, sub, func(h status.History) spec.Release { return foresee(h, release.Base, release.Changes) })
}

func (s *server) configSubmission(r *http.Request, body []byte) (jobs.Submission, error) {
	change, err := spec.ReadConfigChange(namespaceOf(r), body)
	if err != nil {
		return jobs.Submission{}, err
	}
	return s.withRightsTo(r, scheduler.PlanConfigChange(change), func(h status.History) spec.Release {
		release := foresee(h, spec.Current, change.Changes)
		release.Command = nil
		return release
	})
}

func (s *server) rollbackSubmission(r *http.Request, body []byte) (jobs.Submission, error) {
	rollback, err := spec.ReadRollback(namespaceOf(r), body)
	if err != nil {
		return jobs.Submission{}, err
	}
	// Going back is urgent, so a history that cannot be read now is left to the job.
	sub, _ := s.withRightsTo(r, scheduler.PlanRollback(rollback), func(h status.History) (target spec.Release) {
		entry := h.Find(rollback.To)
		if rollback.To == "" {
			entry = h.Target(history.Situation{Live: h.Live})
		}
		if entry != nil {
			target = entry.Release
			target.Prune = rollback.Prune
		}
		return target
	})
	return sub, nil
}

func (s *server) terminateSubmission(r *http.Request, body []byte) (jobs.Submission, error) {
	request, err := spec.ReadTerminate(namespaceOf(r), body)
	return withRights(scheduler.PlanTerminate(request), rights.ToTerminate(request.AppType, s.Cluster.Live(request.Namespace))), err
}

// readRelease lets a release do without the variable PORT if the config has it.
func (s *server) readRelease(r *http.Request, body []byte) (spec.Release, error) {
	release, refusal := s.Manifest.Allowed.ReadRelease(namespaceOf(r), body)
	if !errors.As(refusal, new(spec.Invalid)) {
		return release, refusal
	}
	release, remaining := s.Manifest.Allowed.ReadReleaseLackingPort(namespaceOf(r), body)
	if remaining != nil && remaining.Error() == refusal.Error() {
		return release, refusal
	}
	switch names, err := s.Cluster.ConfigNames(r.Context(), namespaceOf(r)); {
	case err != nil && !errors.Is(err, config.ErrUnreadable):
		return release, err
	case slices.Contains(names, spec.PortVariable):
		return release, remaining
	default:
		return release, refusal
	}
}

// withRightsTo adds the rights to a release that depends on the history. If that cannot be read, the job will say so.
func (s *server) withRightsTo(r *http.Request, sub jobs.Submission, release func(status.History) spec.Release) (jobs.Submission, error) {
	h, err := s.Cluster.History(r.Context(), sub.Namespace)
	if err != nil && !errors.Is(err, history.ErrUnreadable) {
		return sub, err
	}
	return withRights(sub, rights.ToRelease(release(h), h.Live)), nil
}

func withRights(sub jobs.Submission, needed []string) jobs.Submission {
	sub.Rights = append(sub.Rights, rights.Lacking(needed, sub.Rights)...)
	return sub
}

// foresee returns what changes would make of a base now, without its values. It is empty if they would fail.
func foresee(h status.History, base string, changes json.RawMessage) spec.Release {
	entry := h.Find(base)
	if base == spec.Current {
		entry = h.Current(h.Live)
	}
	if entry == nil {
		return spec.Release{}
	}
	return spec.Foresee(entry.Release.Namespace, spec.NewBase(entry.AsSent(), nil), changes)
}

func (s *server) plan(w http.ResponseWriter, r *http.Request) error {
	release, err := readRequest(r, paramsOf(r), func(_ string, body []byte) (spec.Release, error) { return s.readRelease(r, body) })
	if err != nil {
		return err
	}
	sub, err := s.submissionOf(r, release)
	if err == nil {
		err = cmp.Or(s.require(r, sub.Namespace, sub.Rights), s.Cluster.CheckAccess(sub.Namespace))
	}
	if err != nil {
		return err
	}
	// A plan may take seconds and many calls, so it counts as an answer that is held.
	freeSlot, err := s.takeSlot(sub.Namespace, true)
	if err != nil {
		return err
	}
	defer freeSlot()
	preview, err := s.Previews.Preview(r.Context(), release, s.Jobs.List(jobs.Filter{Namespace: sub.Namespace}).Items)
	if err != nil {
		return fmt.Errorf("%w: %w", status.ErrUnavailable, err)
	}
	changes := wireDiff(preview.Diff)
	return writeJSON(w, http.StatusOK, wire.Plan{
		Version: changes.Version, From: changes.From, Processes: changes.Processes, Variables: changes.Variables, Problems: convertAll(preview.Problems, wireFailure),
	})
}
