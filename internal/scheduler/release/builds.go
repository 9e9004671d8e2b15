package release

import (
	"context"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// A version is one build. A release notes the digests that it has run, and whoever releases that version again runs those.

// warnOfUnknownBuilds names the process types that can be given only a tag, which may have moved.
func (r *Release) warnOfUnknownBuilds(isUnknown func(spec.Workload) bool) {
	var unknown []string
	for _, process := range r.request.Processes {
		if isUnknown(process) {
			unknown = append(unknown, process.AppType)
		}
	}
	if len(unknown) > 0 {
		r.task.Warn(judge.DigestUnknown, "the history has no digest for "+strings.Join(unknown, ", ")+" of "+r.request.Version+
			", so the image's tag is used; if that has moved since, this is not the build that "+r.request.Version+" ran")
	}
}

// whatRan returns what each process type of a release that has succeeded is running.
func (r *Release) whatRan(ctx context.Context) (map[string]history.Ran, error) {
	ran, lags := ranIn(r.task.CachedObjects(""), r.written())
	if !lags {
		return ran, nil
	}
	live, err := r.app.Objects(ctx)
	if err == nil {
		ran, _ = ranIn(live, r.written())
	}
	return ran, judge.IgnoreFailure(err)
}

// noteReplacedBuilds gives the history the builds that the job has seen earlier releases run.
func (r *Release) noteReplacedBuilds(h *history.History) {
	for _, s := range r.rollouts {
		if previous := s.state.Previous; previous != nil {
			h.Learn(previous.Version(), s.process.AppType, history.Ran{Image: previous.Image(), Build: previous.Build})
		}
	}
}

// ranIn also reports whether the objects lack a rollout or its pods, as a cache does that lags.
func ranIn(objects snapshot.Snapshot, rollouts map[string]*assess.Rollout) (ran map[string]history.Ran, lags bool) {
	ran = map[string]history.Ran{}
	for appType, rollout := range rollouts {
		d := objects.Deployments[rollout.UID]
		// Someone may have restarted the rollout, which changes the template but not its shape.
		if d == nil || d.Template != rollout.Template && d.Shape != rollout.Shape {
			lags = true
			continue
		}
		ran[appType] = history.Ran{Image: d.Image, Build: assess.ServingBuild(objects, d.UID, d.Template)}
		lags = lags || d.Replicas > 0 && assess.ReadyPods(objects, d.UID, d.Template) == 0
	}
	return ran, lags
}
